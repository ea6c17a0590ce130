"""The steps that a model does, for the `model` and `relay` engines. Code checks all that it proposes."""
