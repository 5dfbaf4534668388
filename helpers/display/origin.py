"""Whose data a lesson is running on, and what its page must say of that."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from helpers.data.answers import AnswerSet
from helpers.data.eedi import BY_HAND
from helpers.data.paths import users_file
from helpers.display.text import in_markdown


@dataclass(frozen=True)
class Origin:
    name: str
    mark: str  # as `Run.data`

    @classmethod
    def of(cls, data: AnswerSet | str) -> "Origin":
        if not isinstance(data, AnswerSet):
            return cls(Path(data).name, _fingerprint(str(data)) if data else "default")
        if not data.file:
            return cls(data.name, "simulated" if data.simulated else "default")
        read_as = json.dumps(data.options, sort_keys=True) if data.options else ""  # another key gives other answers
        return cls(data.name, _fingerprint(data.file) + read_as)

    def banner(self) -> str:
        return {
            "default": "",
            "simulated": f"> **Simulated data.** This page uses a stand-in for the Eedi answers. {BY_HAND}",
        }.get(self.mark, f"> **Your data:** {in_markdown(self.name)}. Remarks on the default data are left out.")


def _fingerprint(file: str) -> str:
    if not (path := users_file(file)).is_file():
        return path.name
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
