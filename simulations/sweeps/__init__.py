"""A sweep: many settings of one policy in one world, and a run that confirms the best."""
