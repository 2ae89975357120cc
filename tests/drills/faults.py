"""The drill's end of `injected/faulty_work.py`: it orders faults, and reads what the workers did."""

import json
from pathlib import Path
from types import SimpleNamespace

# Counted from 0. Earlier shards are left alone, so that every fault lands in the middle of a run.
FAULTY_SHARD = 3


class Faults:
    def __init__(self, folder):
        self._folder = folder
        folder.mkdir()
        (folder / "trace").touch()
        self.env = {
            "PYTHONPATH": str(Path(__file__).parent / "injected"),
            "DRILL_FOLDER": str(folder),
            "DRILL_SHARD": str(FAULTY_SHARD),
        }

    def arm(self, fault):
        """It sticks to the next run that reaches the faulty shard."""
        (self._folder / "next").write_text(fault)

    def has_struck(self, run_id):
        return (self._folder / run_id).exists()

    def lift(self, run_id):
        (self._folder / run_id).unlink(missing_ok=True)

    def trace(self, run_id, what):
        whole_lines = (self._folder / "trace").read_text().split("\n")[:-1]
        lines = (SimpleNamespace(**json.loads(line)) for line in whole_lines)
        return [line for line in lines if (line.run, line.what) == (run_id, what)]
