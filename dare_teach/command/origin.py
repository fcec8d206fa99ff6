"""Are the results in a folder from this same input? Only then may a run replace them."""

import csv
import re
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path

import numpy as np
import pandas as pd

from dare_teach.responses import Responses

SAMPLE = 40  # answers that are noted, to know the file again after an edit
MOSTLY = 0.75
NOTE = re.compile(r"<!-- Its input: (\w+) ([\d ]*) -->")


@dataclass(frozen=True)
class Origin:
    """An input, in a form that gives away nothing of it.

    Attributes:
        checksum: Of the file's bytes.
        answers: A hash of each answer together with the file's place, in order of size. The
            smallest are a random sample that an edit elsewhere in the file leaves alone.
        people: Who answered.
    """

    checksum: str
    answers: np.ndarray
    people: list[str]

    @classmethod
    def of(cls, path: Path, responses: Responses) -> Origin:
        with path.open("rb") as file:
            checksum = file_digest(file, "sha256").hexdigest()
        table = (responses.as_chosen or responses).to_frame()
        table["place"] = ascii(str(path.resolve()))
        hashes = pd.util.hash_pandas_object(table, index=False)
        return cls(checksum, np.sort(hashes.to_numpy()), responses.people)

    def note(self) -> str:
        """What a report keeps of its input."""
        sample = " ".join(map(str, self.answers[:SAMPLE]))
        return f"<!-- Its input: {self.checksum} {sample} -->"

    def made(self, stamp: str, scores: Path) -> bool:
        """Whether earlier results came from these bytes, or from this file before a small edit.

        Args:
            stamp: The first line of the earlier report.
            scores: The earlier scores. Format 1 kept no note, so its people must vouch for it.
        """
        if note := NOTE.search(stamp):
            sample = np.array([int(word) for word in note[2].split()], np.uint64)
            still_there = float(np.isin(sample, self.answers).mean())
            return note[1] == self.checksum or still_there >= MOSTLY
        if not scores.exists():
            return False
        with scores.open(encoding="utf-8-sig", newline="") as file:
            earlier = pd.Index([row["person"] for row in csv.DictReader(file)])
        return bool(earlier.isin(self.people).mean() >= MOSTLY)
