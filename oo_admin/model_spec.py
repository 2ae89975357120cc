"""Which model to ask. It is stored with the job, so it holds no key."""

import hashlib
from typing import Literal

from pydantic import Field

from oo_admin.record import Record


class ModelSpec(Record):
    backend: Literal["anthropic", "openai", "command"]
    model: str = ""
    url: str = ""
    command: str = Field(default="", repr=False)

    @property
    def label(self) -> str:
        """All that pages, results and exports may show, because a command line can hold secrets."""
        if self.backend == "command":
            return f"command {hashlib.sha256(ascii(self.command).encode()).hexdigest()[:6]}"
        return self.model
