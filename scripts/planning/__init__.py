"""Random missions, an independent judge and two rival planners, for the planner's benchmark and tests."""
