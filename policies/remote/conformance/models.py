from collections import Counter
from functools import cached_property

from django.db import models

from oo_admin.jobs.models import JobSubject
from policies.models import PolicyVersion
from policies.remote.conformance.report import Grade, Report


class ConformanceCheck(JobSubject):
    version = models.ForeignKey(PolicyVersion, on_delete=models.PROTECT, related_name="+")
    # Where the service scores. What is found holds for every policy that is sent there.
    address = models.TextField()
    findings = models.JSONField(null=True)
    # Null unless the report decides it.
    keeps_users_apart = models.BooleanField(null=True)

    def __str__(self) -> str:
        return f"Conformance check of {self.version}"

    def get_absolute_url(self) -> str:
        return f"{self.version.get_absolute_url()}#conformance"

    @cached_property
    def report(self) -> Report:
        return Report.model_validate(self.findings)

    @property
    def grades_in_words(self) -> str:
        """Such as "4 passed, 1 failed." Empty without a report."""
        if not self.findings:
            return ""
        counts = Counter(finding.grade for _, finding in self.report.rows)
        return ", ".join(f"{counts[grade]} {grade}" for grade in Grade if counts[grade]) + "."
