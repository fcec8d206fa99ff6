"""What each person's slip says: their mark, and the items that they missed."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

from dare_teach.command.grading import Grades


def slips(grades: Grades) -> Iterator[dict[str, Any]]:
    """One slip for each person who answered anything, in the order of the file."""
    responses = grades.reading.responses
    as_chosen = responses.as_chosen or responses
    sheets: dict[str, dict[str, str]] = {}
    for person, item, answer in as_chosen.to_frame().to_numpy():
        sheets.setdefault(person, {})[item] = answer

    right = {}
    for item, scored in grades.key["scored"].dropna().items():
        right[item] = responses.accepted.get(item, (scored,))
    versions = {paper.version.name: paper.version for paper in grades.papers}
    shown = {}  # if people were shown different items, each one's own
    for version in versions.values():
        if version.shown is not None:
            for person, row in zip(version.responses.people, version.shown, strict=True):
                shown[person] = list(compress(version.responses.items, row))

    for person, score in grades.scores.to_dict("index").items():
        if person not in sheets:
            continue
        sheet, version = sheets[person], versions[grades.reading.versions.get(person, "")]
        # In a sparse table, a blank was never asked.
        usual = list(sheet) if version.is_sparse else version.responses.items
        missed = [
            (item.removesuffix(f" (version {version.name})"), sheet.get(item), right[item])
            for item in shown.get(person, usual)
            if item in right and sheet.get(item) not in right[item]
        ]
        name = grades.reading.names.get(person)
        yield score | {"person": person, "name": name, "version": version.name, "missed": missed}
