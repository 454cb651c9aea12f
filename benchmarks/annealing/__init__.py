"""When does annealing help a planner whose workers learn?"""
