import json
from dataclasses import dataclass
from typing import Any

from simulations.runs.file_judging.models import Wave
from simulations.runs.judges.by_file.waves import rounds_of_waves
from simulations.runs.models import Run


@dataclass(frozen=True)
class OpenWave:
    number: int
    n_waves: int
    rounds: range
    requests: list[dict[str, Any]]

    def __str__(self) -> str:
        return f"wave {self.number:,} of {self.n_waves:,}"

    def requests_json(self) -> str:
        lines = (f"  {json.dumps(request, ensure_ascii=False)}" for request in self.requests)
        return "[\n" + ",\n".join(lines) + "\n]\n"


def open_wave(run: Run) -> OpenWave | None:
    """The wave whose responses the run is waiting for."""
    wave = Wave.objects.filter(run=run, judgments__isnull=True).first() if run.job.is_waiting else None
    if wave is None:
        return None
    rounds = rounds_of_waves(run.config)
    return OpenWave(wave.number, len(rounds), rounds[wave.number - 1], wave.requests)
