"""Fuzzes one reader of designs: `python benchmarks/fuzz_designs.py SUFFIX FOLDER [SECONDS]`. Needs atheris.

FOLDER holds small sample files of that type, and gains the inputs that reach new code. Several suffixes that
share a reader can be given with commas. Each distinct crash or hang is saved in FOLDER-faults.
A sample for .docx is the text of the parts in WORD_PARTS with a zero byte between them, since a changed
byte in a real one would only fail the archive's checksum.
"""

import io
import signal
import sys
import traceback
import zipfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from plans.errors import BadInput

WORD_PARTS = ["document", "numbering", "styles", "footnotes"]
HANG_SECONDS = 5
"""Of processor time, under instrumentation that slows a reader several times over."""


class Hang(BaseException):
    """Not an Exception, so that no library can swallow it."""


def word_file(data: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for part, text in zip(WORD_PARTS, data.split(b"\0"), strict=False):
            archive.writestr(f"word/{part}.xml", text)
    return buffer.getvalue()


def save_fault(folder: Path, data: bytes, error: BaseException) -> None:
    ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "/plans/" in frame.filename]
    file = folder / f"{type(error).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].lineno}"
    if not file.exists():
        folder.mkdir(exist_ok=True)
        file.write_bytes(data)
        traceback.print_exception(error, limit=-4)


def hang(*_: object) -> None:
    raise Hang


def main(suffixes: str, folder: str, seconds: str = "300") -> None:
    atheris = import_module("atheris")
    with atheris.instrument_imports(include=["plans", "markdown_it", "pypdf", "zipfile"]):
        from plans.designs import read_design, read_files
        from plans.designs.files import READERS

        for suffix in READERS.keys() & suffixes.split(","):
            import_module(f"plans.designs.readers.{READERS[suffix]}")

    def read(data: bytes) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        try:
            for suffix in suffixes.split(","):
                with suppress(BadInput):
                    reading = read_files(f"design{suffix}", word_file(data) if suffix == ".docx" else data)
                    read_design([document for _, document in reading.files])
        except (Exception, Hang) as error:
            save_fault(Path(f"{folder}-faults"), data, error)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    signal.signal(signal.SIGVTALRM, hang)
    atheris.Setup([sys.argv[0], folder, f"-max_total_time={seconds}", f"-artifact_prefix={folder}-"], read)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
