"""A folder as Celery's broker, so that Planner needs no server besides itself.

It mends two things in kombu's own filesystem transport:
- That one writes a message in place, where a reader can take it half-written and lose it. This one renames.
- That one has no event loop, so Celery gives it a pool whose processes share one lock, and which hangs for good
  if the lock's holder is killed. This one polls from the loop, and gets the same pool as Redis.
"""

import json
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem

POLL_SECONDS = 0.1


class Channel(filesystem.Channel):
    def __init__(self, connection: Any, **options: Any) -> None:
        super().__init__(connection, **options)
        self.folder = Path(self.transport_options["folder"])
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self.data_folder_in = self.data_folder_out = str(self.folder)

    @property
    def control_folder(self) -> Path:
        return self.folder / "control"

    def _put(self, queue: str, payload: Any, **options: Any) -> None:  # type: ignore[override]
        draft = self.folder / f"{time.time_ns()}_{uuid.uuid4()}.draft"
        draft.write_text(json.dumps(payload))
        draft.rename(draft.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
    implements = filesystem.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        loop.call_repeatedly(POLL_SECONDS, self._deliver_waiting)

    def _deliver_waiting(self) -> None:
        for channel in self.channels or ():
            with suppress(Empty):
                while True:
                    channel.drain_events()
