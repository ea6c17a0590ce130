"""Writes an export to stdout, or to the folder that `--out` names. The folder gets all of the files or none."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from plans.cli.terminal import note, write_data
from plans.errors import BadInput
from plans.text.phrases import count, listing


@dataclass(frozen=True)
class OutFolder:
    path: Path
    force: bool = False

    def require_room(self, names: Iterable[str]) -> None:
        targets = [self.path / name for name in names]
        for folder in {folder for target in targets for folder in target.parents}:
            if os.path.lexists(folder) and not os.path.isdir(folder):  # noqa: PTH112
                raise BadInput(f"{folder} is a file, not a folder. Move it, or choose another --out.")
        taken = [target for target in targets if os.path.lexists(target)]
        if folders := [str(target) for target in taken if target.is_dir()]:
            raise BadInput(f"{folders[0]} is a folder, not a file. Move it, or choose another --out.")
        if taken and not self.force:
            raise BadInput(
                f"{listing([str(target) for target in taken], most=3)} would be overwritten. "
                "Add --force, or choose another --out."
            )

    def write(self, files: Mapping[str, str]) -> None:
        """Writes every file to a temporary folder first, and then moves them all into place."""
        self.require_room(files)
        try:
            for folder in {(self.path / name).parent for name in files}:
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(
                    dir=folder
                ).close()  # Finds a read-only folder while nothing has moved.
            with tempfile.TemporaryDirectory(prefix=".planner-", dir=self.path) as aside:
                drafts = {name: Path(aside, str(number)) for number, name in enumerate(files)}
                for name, draft in drafts.items():
                    draft.write_bytes(files[name].encode())
                for name, draft in drafts.items():
                    draft.replace(self.path / name)
        except OSError as error:
            raise BadInput(f"Cannot write to {self.path}: {error.strerror}. Choose another --out.") from None

    def leftovers(self, names: Iterable[str]) -> list[str]:
        """Other files of the same type in the export's sub-folders, such as a phase that is no more."""
        written = {self.path / name for name in names}
        kinds = {(file.parent, file.suffix) for file in written if file.parent != self.path}
        found = {file for folder, suffix in kinds for file in folder.glob(f"*{suffix}")}
        return sorted(map(str, found - written))


def deliver(files: Mapping[str, str], out: OutFolder | None) -> None:
    if not out:
        named = (f"==> {name} <==\n{text}" if len(files) > 1 else text for name, text in files.items())
        write_data("\n".join(named))
        return
    out.write(files)
    note(f"Wrote {listing([str(out.path / name) for name in files], most=4)}")
    if others := out.leftovers(files):
        note(f"Note: left {count(len(others), 'file')} that this plan has no use for: {listing(others)}")
