"""Tax and welfare as functions of arrays. Nothing here knows about reinforcement learning."""
