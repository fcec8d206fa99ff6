"""What there is to say about each person's sheet. A note says what was seen, and accuses nobody."""

import numpy as np
import pandas as pd

from dare_teach.command.marking import Version
from dare_teach.command.misfits import Misfits
from dare_teach.command.shifts import Shift

MANY_BLANKS = 0.25  # of the items


def sheet_notes(version: Version, misfits: Misfits) -> pd.DataFrame:
    """A row for each person and a column for each kind of note. Most cells are empty texts."""
    responses = version.responses
    people = responses.people
    answered = np.bincount(responses.person, minlength=len(people))
    asked = answered  # where each answered only a few items, the rest may never have been asked
    if version.shown is not None:
        asked = version.shown.sum(axis=1)
    elif not version.is_sparse:
        asked = np.full(len(people), len(np.unique(responses.item)))
    many_blanks = (answered > 0) & (asked - answered >= MANY_BLANKS * asked)

    notes = pd.DataFrame("", people, ["no answers", "many blanks", "other version", "shifted"])
    notes.loc[answered == 0, "no answers"] = "no answers"
    notes.loc[many_blanks, "many blanks"] = "many blanks"
    for i in misfits.other_version:
        notes.loc[people[i], "other version"] = "These answers seem to be to another version."
    for i, shift in misfits.sheet_shifts.items():
        notes.loc[people[i], "shifted"] = describe_shift(shift, responses.items)
    return notes


def describe_shift(shift: Shift, items: list[str]) -> str:
    """Say where a shift lies, and which way it goes.

    Example:
        >>> describe_shift(Shift(first=0, last=1, offset=1), ["Q1", "Q2", "Q3"])
        'From about Q1 to Q2, each answer fits the next item.'
    """
    where = {
        1: "the next item",
        -1: "the item before",
        2: "the item two further on",
        -2: "the item two before",
    }
    first, last = items[shift.first], items[shift.last]
    return f"From about {first} to {last}, each answer fits {where[shift.offset]}."
