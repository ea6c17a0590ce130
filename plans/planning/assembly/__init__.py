"""From what an engine sketched to a plan with ids."""

from plans.planning.assembly.places import assemble, numbering
from plans.planning.assembly.shared_files import order_shared_files

__all__ = ["assemble", "numbering", "order_shared_files"]
