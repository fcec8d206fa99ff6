"""From a file's reading to all that the command finds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dare_teach.command import classical, marking
from dare_teach.command.checking import Fits, checked_key, fit_twice_if_needed
from dare_teach.command.marking import Version
from dare_teach.command.misfits import Misfits, find_misfits
from dare_teach.command.notes import sheet_notes
from dare_teach.command.workers import worker_notes
from dare_teach.reading import Reading
from dare_teach.tables import item_table, person_table

FEWEST_ANSWERS = 100  # with fewer, there is too little data to rate anything
MANY_SUSPECTS = 4  # this many, if they are also a third of the key, condemn it as a whole
LABELLING_LAYOUTS = ["mturk", "toloka"]


@dataclass(frozen=True)
class Paper:
    """What was found about one version of the test.

    Attributes:
        version: Its name, people and items.
        misfits: Any faults of its key or its sheets as a whole.
        marks: The points earned, by (person, item), or None if the table would be vast and empty.
    """

    version: Version
    misfits: Misfits
    marks: pd.DataFrame | None

    @property
    def has_classical_figures(self) -> bool:
        """Those figures take a blank for a wrong answer, so everyone must have seen every item."""
        return self.marks is not None and len(self.marks) > 2 and self.version.is_one_paper


@dataclass(frozen=True)
class Grades:
    """All that the command found.

    Attributes:
        reading: What was read, with the given key.
        is_labelling: The answers are workers' labels, and not a test.
        fits: The fits behind the key's probabilities and the abilities.
        key: A row for each item: see ``checked_key``.
        scores: ``person_table``, with points, percentages, and whether they are ``provisional``.
        notes: A row for each person, and a column of texts for each kind of note.
        items: ``item_table``, with each item's ``item_rest`` correlation.
        papers: One for each version.
    """

    reading: Reading
    is_labelling: bool
    fits: Fits
    key: pd.DataFrame
    scores: pd.DataFrame
    notes: pd.DataFrame
    items: pd.DataFrame
    papers: list[Paper]

    @cached_property
    def doubts(self) -> pd.DataFrame:
        """The rows of ``key`` to decide on: given answers first, the least likely on top."""
        return self.key.query("in_doubt").sort_values(["given_probability", "probability"])

    @cached_property
    def names(self) -> pd.Series:
        """What to call each person, by their id."""
        return names_of(self.reading)

    @property
    def inferred(self) -> pd.Index:
        """The items whose answers were worked out from what people chose."""
        return inferred_items(self.key)

    @property
    def bad_key(self) -> bool:
        """Whether the key of some version does not fit its answers."""
        return any(paper.misfits.bad_key for paper in self.papers)

    @property
    def is_sparse(self) -> bool:
        """Whether people typically answered under half of their items."""
        return any(paper.version.is_sparse for paper in self.papers)

    @property
    def has_pools(self) -> bool:
        """Whether the file says that people were shown different items."""
        return any(paper.version.shown is not None for paper in self.papers)

    @property
    def too_little(self) -> bool:
        """Whether the data allow little more than a count of right answers."""
        n_people = (self.scores["answered"] > 0).sum()
        n_items = (self.items["answered"] > 0).sum()
        return bool(min(n_people, n_items) < 3 or self.items["answered"].sum() < FEWEST_ANSWERS)


def grade(reading: Reading, kind: str | None = None, **settings: Any) -> Grades:
    """Score everyone, and check any given key.

    Args:
        reading: The answers, with any key.
        kind: ``"test"`` or ``"labels"``. By default, see ``looks_like_labelling``.
        **settings: Arguments for ``fit``.

    Example:
        >>> import dare_teach as dt
        >>> from dare_teach.reading import read
        >>> table = dt.simulate(people=30, items=20, seed=1).responses.to_frame()
        >>> bool(grade(read(table)).scores["provisional"].all())
        True
    """
    versions = marking.versions_of(reading)
    is_labelling = kind == "labels" if kind else looks_like_labelling(reading, versions)
    # The fit knows people by name, since its notes may mention them.
    named = replace(reading.responses, people=names_of(reading).tolist(), as_chosen=None)
    fits = fit_twice_if_needed(named, check_key=not reading.holds_marks, **settings)
    key = checked_key(reading, fits)
    people = person_table(fits.final).set_axis(pd.Index(reading.responses.people, name="person"))
    not_counted = people.pop("note")

    papers, notes, totals = [], [], []
    for version in versions:
        misfits = Misfits()
        if version.is_one_paper and not (reading.holds_marks or is_labelling):
            misfits = check_version(version, key, not_counted != "")
        marks = marking.marks_of(version, key, blank=np.nan if is_labelling else 0.0)
        papers.append(Paper(version, misfits, marks))
        notes.append(sheet_notes(version, misfits))
        totals.append(marking.totals(version, key, only_answered=is_labelling))

    all_notes = pd.concat(notes).reindex(people.index, fill_value="")
    all_notes.loc[people["answered"] == 0, "no answers"] = "no answers"  # and perhaps no version
    if is_labelling:
        all_notes = all_notes[["no answers"]].join(worker_notes(reading.responses, key["scored"]))
    all_notes["not evidence"] = not_counted

    scores = people[["answered", "correct"]].join(pd.concat(totals))
    scores["provisional"] = len(inferred_items(key)) > 0
    scores = scores.join(people.drop(columns=["answered", "correct"]))
    if key["suspect"].any():
        scores["correct_if_changed"] = correct_if_changed(reading, key, people["answered"])

    items = item_table(fits.final)
    if not is_labelling:
        items.insert(2, "item_rest", item_rest_by_version(papers))
    return Grades(reading, is_labelling, fits, key, scores, all_notes, items, papers)


def names_of(reading: Reading) -> pd.Series:
    """Each person's name if the file has one, with their id if the name is not theirs alone."""
    ids = pd.Series(reading.responses.people, reading.responses.people)
    names = ids.map(lambda person: reading.names.get(person) or person)
    return names.mask(names.duplicated(keep=False), names + " (" + ids + ")")


def looks_like_labelling(reading: Reading, versions: list[Version]) -> bool:
    """True for a crowd platform's export, or a long table in which each person saw few items."""
    return reading.layout in LABELLING_LAYOUTS or (
        reading.layout == "long" and versions[0].is_sparse
    )


def inferred_items(key: pd.DataFrame) -> pd.Index:
    return key.index[key["given"].isna() & (key["answered"] > 0)]


def check_version(version: Version, key: pd.DataFrame, not_counted: pd.Series) -> Misfits:
    """What the votes show to be amiss, corrected by what the fit and the user say of the key."""
    responses = version.responses
    misfits = find_misfits(responses, explained=not_counted[responses.people].to_numpy())
    given = key.loc[list(responses.key)]
    if given["confirmed"].sum() > len(given) / 2:
        return replace(misfits, bad_key=False, key_shift=None)
    if given["suspect"].sum() >= max(MANY_SUSPECTS, len(given) / 3) and not misfits.other_version:
        return replace(misfits, bad_key=True)
    return misfits


def correct_if_changed(reading: Reading, key: pd.DataFrame, answered: pd.Series) -> pd.Series:
    """Each person's number correct, if every suspect answer gave way to its rival."""
    responses = reading.responses
    right = marking.is_right(responses, key["scored"].mask(key["suspect"], key["rival"]))
    correct = np.bincount(responses.person[right], minlength=len(responses.people))
    return pd.Series(correct, answered.index, "Int64").where(answered > 0)


def item_rest_by_version(papers: list[Paper]) -> pd.Series:
    """Each item's correlation with the rest of its version."""
    found: dict[str, float] = {}
    for paper in papers:
        if paper.marks is not None and paper.has_classical_figures:
            correlations = classical.item_rest(paper.marks.to_numpy())
            found.update(zip(paper.marks.columns, correlations, strict=True))
    return pd.Series(found, dtype=float)
