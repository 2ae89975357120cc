"""The one lifecycle of background work. docs/architecture.md describes it.

Every change to a job or its steps is made with the job's row locked, and all times are the database's.
"""
