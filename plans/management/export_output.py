"""An export, to a folder or to stdout."""

from collections.abc import Mapping

from plans.domain.phrases import count, listing
from plans.management.offline import OfflineCommand
from plans.management.out_folder import OutFolder


def deliver(command: OfflineCommand, files: Mapping[str, str], out: OutFolder | None) -> None:
    if not out:
        named = (f"==> {name} <==\n{text}" if len(files) > 1 else text for name, text in files.items())
        command.write_data("\n".join(named))
        return
    out.write(files)
    command.note(f"Wrote {listing([str(out.path / name) for name in files], most=4)}")
    if others := out.leftovers(files):
        command.note(
            f"Note: left {count(len(others), 'file')} that this plan has no use for: {listing(others)}"
        )
