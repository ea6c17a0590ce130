"""A folder as Celery's broker, so that Planner needs no server besides itself.

kombu's own filesystem transport writes a message in place, where a reader can take it half-written and lose it.
This one writes under a name that readers ignore, and then renames.
"""

import json
import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem


class Channel(filesystem.Channel):
    def __init__(self, connection: Any, **options: Any) -> None:
        super().__init__(connection, **options)
        self.folder = Path(self.transport_options["folder"])
        self.folder.mkdir(exist_ok=True)
        self.data_folder_in = self.data_folder_out = str(self.folder)

    @property
    def control_folder(self) -> Path:
        return self.folder / "control"

    def _put(self, queue: str, message: object, **options: Any) -> None:
        draft = self.folder / f"{time.time_ns()}_{uuid.uuid4()}.draft"
        draft.write_text(json.dumps(message))
        draft.rename(draft.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
