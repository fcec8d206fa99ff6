"""From answers and a key to points. There is no statistics here, only what a teacher counts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dare_teach.reading import Reading
from dare_teach.responses import Responses

MOST_EMPTY_CELLS = 5_000_000  # a sparse table of marks is not made beyond this size


@dataclass(frozen=True)
class Version:
    """One version of the test. A test without versions is a single one, with no name.

    Attributes:
        name: What the file calls it.
        responses: Its own people, items and key.
        is_sparse: People typically answered under half of its items, as in a labelling job.
        shown: If people were shown different items, who was shown which (person, item).
    """

    name: str
    responses: Responses
    is_sparse: bool
    shown: np.ndarray | None = None

    @property
    def is_one_paper(self) -> bool:
        """Whether everyone had every item in front of them, so that a blank is a miss."""
        return self.shown is None and not self.is_sparse


def versions_of(reading: Reading) -> list[Version]:
    """Split the responses by version."""
    responses = reading.responses
    if not reading.versions:
        return [Version("", responses, is_sparse(responses), shown_in(reading, responses))]
    versions = []
    for name in sorted(set(reading.item_versions.values())):
        people = [person for person, own in reading.versions.items() if own == name]
        items = [item for item in responses.items if reading.item_versions[item] == name]
        own = only_items(responses.select(people), items)
        versions.append(Version(name, own, is_sparse(own), shown_in(reading, own)))
    return versions


def shown_in(reading: Reading, responses: Responses) -> np.ndarray | None:
    """Which of these people were shown which of these items, unless all were shown all."""
    if reading.shown is None:
        return None
    table = reading.shown.reindex(responses.people, columns=responses.items, fill_value=False)
    shown = table.to_numpy(bool, copy=True)
    shown[responses.person, responses.item] = True
    return None if shown[np.unique(responses.person)].all() else shown


def only_items(responses: Responses, items: list[str]) -> Responses:
    """The same responses without the other items, which none of these people answered."""
    old = pd.Index(responses.items).get_indexer(items)
    new = pd.Index(items).get_indexer(responses.items)
    options = [responses.options[j] for j in old]
    key = {item: responses.key[item] for item in items if item in responses.key}
    item = new[responses.item]
    return Responses(
        responses.people, items, options, responses.person, item, responses.answer, key
    )


def is_sparse(responses: Responses) -> bool:
    answered = np.bincount(responses.person)
    return bool(answered.any() and np.median(answered[answered > 0]) < len(responses.items) / 2)


def is_right(responses: Responses, answers: pd.Series) -> np.ndarray:
    """Whether each answer given is the one that ``answers`` names for its item."""
    wanted = answers[responses.items].to_numpy(object, na_value="")
    is_wanted = responses.option_labels() == wanted[:, None]
    return is_wanted[responses.item, responses.answer]


def points_earned(responses: Responses, key: pd.DataFrame) -> np.ndarray:
    """The points that each answer earns, by the columns ``scored`` and ``points`` of ``key``."""
    worth = key.loc[responses.items, "points"].to_numpy()
    return is_right(responses, key["scored"]) * worth[responses.item]


def totals(version: Version, key: pd.DataFrame, only_answered: bool) -> pd.DataFrame:
    """Each person's ``points``, ``out_of`` and ``percent``. Someone with no answers has none.

    A person is marked out of the items that they were shown, or with ``only_answered``, out of
    those that they answered. An item with no key and no answers counts for nothing.
    """
    responses, own_key = version.responses, key.loc[version.responses.items]
    n_people = len(responses.people)
    worth = own_key["points"].where(own_key["scored"].notna(), 0).to_numpy()
    table = pd.DataFrame(index=responses.people)
    table["points"] = np.bincount(responses.person, points_earned(responses, key), n_people)
    table["out_of"] = worth.sum() if version.shown is None else version.shown @ worth
    if only_answered:
        table["out_of"] = np.bincount(responses.person, worth[responses.item], n_people)
    table = table.round(6)  # 0.1 + 0.2 is 0.3
    table["percent"] = 100 * table["points"] / table["out_of"]
    table.loc[np.bincount(responses.person, minlength=n_people) == 0] = np.nan
    return table


def marks_of(version: Version, key: pd.DataFrame, blank: float = 0.0) -> pd.DataFrame | None:
    """The points earned, by (person, item), for the people who answered anything."""
    responses = version.responses
    shape = len(responses.people), len(responses.items)
    if version.is_sparse and shape[0] * shape[1] > MOST_EMPTY_CELLS:
        return None
    marks = np.full(shape, blank)
    if version.shown is not None:
        marks[~version.shown] = np.nan
    marks[responses.person, responses.item] = points_earned(responses, key)
    return pd.DataFrame(marks, responses.people, responses.items).iloc[np.unique(responses.person)]
