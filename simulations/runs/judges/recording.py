"""What a model judge keeps beside a shard's events."""

import json

from simulations.runs.judges.agreement import Agreement


def reason_key(user: int, round_: int, policy: int) -> str:
    return f"{user} {round_} {policy}"


class Recording:
    def __init__(self, n_personas: int) -> None:
        self.agreement = Agreement.blank(n_personas)
        # By `reason_key`: the model's reason, or why there is no judgment.
        self.reasons: dict[str, str] = {}

    def save(self) -> bytes:
        return json.dumps(self.reasons).encode() + b"\n" + self.agreement.to_bytes()

    def restore(self, saved: bytes) -> None:
        reasons, _, agreement = saved.partition(b"\n")
        self.reasons, self.agreement = json.loads(reasons), Agreement.from_bytes(agreement)
