"""The `builtin` engine. It makes an outline: the design's own words, arranged by rules and judged by nobody."""

from plans.planning.outline.engine import plan_design, sketch_area
from plans.planning.outline.overview import overview_of
from plans.planning.outline.tasks import project_name

__all__ = ["overview_of", "plan_design", "project_name", "sketch_area"]
