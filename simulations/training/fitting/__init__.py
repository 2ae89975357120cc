"""Fitting a prior to the rewards of many users. It sees terms and rewards, and nothing else."""
