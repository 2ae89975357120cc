"""Ready-made sizes, and the example run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    label: str
    n_users: int
    purpose: str
    # The same for all: more users sharpen the answer, but more rounds would change the question.
    n_rounds: int = 100


STANDARD = Preset("Standard", 5_000, "Settles most comparisons, in seconds.")
PRESETS = (
    Preset("Quick look", 200, "Shows large differences at once."),
    STANDARD,
    Preset("Thorough", 50_000, "For close calls and small personas."),
)

BASELINE = "egreedy-v1"

EXAMPLE_NAME = "Example: is LinUCB better than ε-greedy?"
EXAMPLE = {
    "policies": (BASELINE, "linucb-v1", "linucb-v2", "oracle"),
    "n_users": STANDARD.n_users,
    "n_rounds": STANDARD.n_rounds,
}
