"""The engine that plans by rules alone, with no model."""

from plans.planning.builtin.engine import plan_design, sketch_area
from plans.planning.builtin.overview import overview_of

__all__ = ["overview_of", "plan_design", "sketch_area"]
