"""Who gave which answer to which item."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from dare_teach.options import at_least_two, find, infer_options, spelling

type Options = Iterable[Any] | Mapping[Any, Iterable[Any]]
type Key = Mapping[Any, Any] | pd.Series


@dataclass(frozen=True, eq=False, repr=False)
class Responses:
    """The answers to a test, one entry for each answer given. A blank has no entry.

    Attributes:
        people: The people's names. Every label here is text.
        items: The items' names.
        options: For each item, its options.
        person: For each answer, who gave it, as a position in ``people``.
        item: For each answer, its item, as a position in ``items``.
        answer: For each answer, the option chosen, as a position in that item's ``options``.
        key: The right answers that came with the data, by item. Often empty.

    Example:
        >>> table = pd.DataFrame({"Q1": ["A", "B"], "Q2": ["B", None]}, index=["Ann", "Bo"])
        >>> Responses.from_wide(table)
        <Responses: 2 people, 2 items, 3 answers>
    """

    people: list[str]
    items: list[str]
    options: list[tuple[str, ...]]
    person: np.ndarray
    item: np.ndarray
    answer: np.ndarray
    key: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        sizes = f"{len(self.people)} people, {len(self.items)} items, {len(self.answer)} answers"
        return f"<Responses: {sizes}>"

    @classmethod
    def from_long(cls, table: pd.DataFrame, options: Options | None = None) -> "Responses":
        """From clean columns ``person``, ``item`` and ``answer``. A missing answer is a blank.

        ``options`` is one list for all items, or a mapping from some items to their lists.
        """
        person, people = pd.factorize(table["person"])
        item, items = pd.factorize(table["item"])
        label, labels = pd.factorize(table["answer"])
        if (person < 0).any() or (item < 0).any():
            raise ValueError("A row has no person or no item. Fill it in, or remove the row.")
        return cls.from_codes(people, items, labels, person, item, label, options)

    @classmethod
    def from_wide(cls, table: pd.DataFrame, options: Options | None = None) -> "Responses":
        """From a clean table with people as its index and items as its columns."""
        label, labels = pd.factorize(table.to_numpy(dtype=object).ravel())
        person, item = np.indices(table.shape, dtype=np.int32).reshape(2, -1)
        return cls.from_codes(table.index, table.columns, labels, person, item, label, options)

    @classmethod
    def from_codes(
        cls,
        people: Iterable[Any],
        items: Iterable[Any],
        labels: Iterable[Any],
        person: np.ndarray,
        item: np.ndarray,
        label: np.ndarray,
        options: Options | None = None,
    ) -> "Responses":
        """From three lists of names, and each answer's position in them (label -1 is a blank)."""
        people, items, labels = ([_text(x) for x in names] for names in (people, items, labels))
        for kind, names in [("person", pd.Index(people)), ("item", pd.Index(items))]:
            if names.has_duplicates:
                raise ValueError(f"The {kind} {names[names.duplicated()][0]!r} appears twice.")
        person, item, label = (codes[label >= 0] for codes in (person, item, label))
        if not len(label):
            raise ValueError("The table holds no answers.")
        twice = np.flatnonzero(pd.Index(person.astype(np.int64) * len(items) + item).duplicated())
        if len(twice):
            who, what = people[person[twice[0]]], items[item[twice[0]]]
            raise ValueError(f"{who!r} answers {what!r} twice. Keep one of the two answers.")

        pair, pairs = pd.factorize(item.astype(np.int64) * len(labels) + label)
        pair_item, pair_label = np.divmod(pairs, len(labels))
        choices = infer_options(pair_item, pair_label, len(items), labels)
        if options is not None:
            stated = options if isinstance(options, Mapping) else dict.fromkeys(items, options)
            for j, own in by_position(stated, items, "options").items():
                choices[j] = at_least_two(dict.fromkeys(map(_text, own)))
        position = np.empty(len(pairs), np.int32)
        for n, (j, code) in enumerate(zip(pair_item.tolist(), pair_label.tolist(), strict=True)):
            option = find(labels[code], choices[j])
            if option is None:
                raise ValueError(
                    f"Item {items[j]!r} has the answer {labels[code]!r}, which is not among its "
                    f"options {list(choices[j])}. Add it to the options, or mend the answer."
                )
            position[n] = choices[j].index(option)
        person, item = person.astype(np.int32), item.astype(np.int32)
        return cls(people, items, choices, person, item, position[pair])

    def with_key(self, key: Key) -> "Responses":
        """The same answers, with this whole or partial key. A key that nobody chose is valid."""
        if not isinstance(key, Mapping | pd.Series):
            raise TypeError("A key maps items to answers: pass a dict or a pandas Series.")
        options, given = list(self.options), {}
        for j, answer in by_position(key, self.items, "key").items():
            if pd.isna(answer) or not spelling(answer):
                continue
            given[self.items[j]] = option = find(answer, options[j]) or _text(answer)
            if option not in options[j]:
                options[j] = at_least_two([*options[j], option])
        keyed = replace(self, options=options, key=given)
        checked = np.flatnonzero((keyed.key_codes() >= 0) & keyed.counts().any(axis=1))
        used = {option for own in self.options for option in own}
        if len(checked) > 2 and used.isdisjoint(given.values()):
            raise ValueError(
                f"The key has answers such as {given[self.items[checked[0]]]!r}, but people gave "
                f"answers such as {options[checked[0]][0]!r}. Write both in the same way."
            )
        return keyed

    def select(self, people: Iterable[str]) -> "Responses":
        """The answers of these people alone. Every item keeps its options."""
        people = list(dict.fromkeys(people))
        if unknown := set(people) - set(self.people):
            raise ValueError(f"There is no person {unknown.pop()!r}. See `responses.people`.")
        person = pd.Index(people).get_indexer(self.people).astype(np.int32)[self.person]
        keep = person >= 0
        return replace(
            self, people=people, person=person[keep], item=self.item[keep], answer=self.answer[keep]
        )

    @property
    def n_options(self) -> np.ndarray:
        """The number of options of each item."""
        return np.array([len(own) for own in self.options])

    def option_labels(self) -> np.ndarray:
        """The options as an (item, option) array, padded with empty texts."""
        width = self.n_options.max()
        return np.array([own + ("",) * (width - len(own)) for own in self.options], dtype=object)

    def counts(self) -> np.ndarray:
        """How many people chose each option, as an (item, option) array."""
        shape = len(self.items), self.n_options.max()
        cell = np.ravel_multi_index((self.item, self.answer), shape)
        return np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)

    def key_codes(self) -> np.ndarray:
        """Each item's given key as a position in its options, or -1."""
        pairs = zip(self.items, self.options, strict=True)
        return np.array([own.index(self.key[j]) if j in self.key else -1 for j, own in pairs])

    def to_frame(self) -> pd.DataFrame:
        """A long table: ``person``, ``item`` and ``answer``, one row for each answer given."""
        return pd.DataFrame(
            {
                "person": pd.Index(self.people)[self.person],
                "item": pd.Index(self.items)[self.item],
                "answer": self.option_labels()[self.item, self.answer],
            }
        )

    def to_wide(self) -> pd.DataFrame:
        """A table of people by items, in which a blank is a missing value."""
        cells = np.full((len(self.people), len(self.items)), np.nan, dtype=object)
        cells[self.person, self.item] = self.option_labels()[self.item, self.answer]
        names = pd.Index(self.people, name="person"), pd.Index(self.items, name="item")
        return pd.DataFrame(cells, *names, dtype=object, copy=False)


def _text(label: object) -> str:
    return spelling(label) if isinstance(label, float | np.floating) else str(label)


def by_position(values: Key, items: list[str], what: str) -> dict[int, Any]:
    """Turn a mapping from item names into a mapping from item positions."""
    exact, found = {name: j for j, name in enumerate(items)}, {}
    misspelt = any(str(name) not in exact for name, _ in values.items())
    loose = {spelling(name): j for j, name in enumerate(items)} if misspelt else {}
    for name, value in values.items():
        j = exact[str(name)] if str(name) in exact else loose.get(spelling(name))
        if j is None:
            raise ValueError(
                f"The item {name!r} in the {what} does not exist. Remove it, or name it as the "
                f"answers do: {', '.join(items[:5])}{', ...' if len(items) > 5 else '.'}"
            )
        if j in found:
            raise ValueError(f"The item {name!r} is in the {what} twice. Keep one.")
        found[j] = value
    return found
