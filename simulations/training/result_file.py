"""What a finished training gives to scripts."""

from typing import Any

from policies.algorithms.policy_file import policy_document
from simulations.training.models import Training


def document(training: Training) -> dict[str, Any]:
    assert training.report
    version, check = training.version, training.rival_check
    return {
        "format": 1,
        "id": str(training.pk),
        "policy": version.name if version else None,
        "source": training.source,
        "parameters": version.spec.parameters if version else None,
        # With these, `policy` and `prior`, it is also the policy's file.
        "settings": policy_document(version.spec)["settings"] if version else None,
        **training.report.model_dump(mode="json"),
        "finding": training.finding or None,
        "check": check.model_dump(mode="json", exclude={"target"}) if check else None,
    }
