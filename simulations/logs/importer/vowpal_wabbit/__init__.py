"""Vowpal Wabbit's contextual bandit logs, as tables with a row for each decision."""
