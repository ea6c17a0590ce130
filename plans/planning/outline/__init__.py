"""The `builtin` engine. It makes an outline by arranging the design's own words by rules, with no model."""

from plans.planning.outline.engine import plan_design, sketch_area
from plans.planning.outline.overview import overview_of
from plans.planning.outline.tasks import project_name

__all__ = ["overview_of", "plan_design", "project_name", "sketch_area"]
