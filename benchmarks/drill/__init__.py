"""The fault drill: clients work plans while Planner's processes are killed under them."""
