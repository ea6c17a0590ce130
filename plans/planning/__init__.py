"""From a design to a plan: the pipeline, its engines and their prompts."""
