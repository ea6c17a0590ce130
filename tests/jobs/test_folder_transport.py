from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty

from kombu import Connection

from plans.jobs.folder_transport import Transport

WRITERS, EACH = 4, 150


def test_no_message_is_lost_while_writers_and_a_reader_race(tmp_path):
    def channel():
        return Connection(transport=Transport, transport_options={"folder": str(tmp_path)}).channel()

    def write(writer):
        out = channel()
        for number in range(EACH):
            out._put("jobs", {"id": [writer, number], "padding": "x" * 20_000})

    reader, received = channel(), []
    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(write, writer) for writer in range(WRITERS)]
        while not all(writer.done() for writer in writers) or reader._size("jobs"):
            with suppress(Empty):
                received.append(tuple(reader._get("jobs")["id"]))
    assert sorted(received) == [(writer, number) for writer in range(WRITERS) for number in range(EACH)]
