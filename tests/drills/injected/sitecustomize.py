"""Python imports this at start in every process of a drill, which has this folder on its PYTHONPATH."""

from oo_admin import settings

settings.OO_JOB_KINDS["run"] = "faulty_work.FaultyRunWork"
