"""Who plays a game's workers when the user plays only the planner: a policy, or a learner."""
