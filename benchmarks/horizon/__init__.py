"""How should an episode end, for a planner whose task has no end?"""
