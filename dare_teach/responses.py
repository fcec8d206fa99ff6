"""Who gave which answer to which item."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from dare_teach.accepted import accepted_by, either_label
from dare_teach.options import at_least_two, infer_options
from dare_teach.spelling import find, spelling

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
        as_chosen: Where the key accepts several answers to an item, they become one option, such
            as ``"B|C"``. This then holds the answers as people gave them, and is otherwise None.
        accepted: What ``with_key`` took each entry of the key to accept: one answer or several.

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
    as_chosen: Responses | None = None
    accepted: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __repr__(self) -> str:
        sizes = f"{len(self.people)} people, {len(self.items)} items, {len(self.answer)} answers"
        return f"<Responses: {sizes}>"

    @classmethod
    def from_long(cls, table: pd.DataFrame, options: Options | None = None) -> Responses:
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
    def from_wide(cls, table: pd.DataFrame, options: Options | None = None) -> Responses:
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
    ) -> Responses:
        """From three lists of names, and each answer's position in them (label -1 is a blank)."""
        people, items = _names(people, "person"), _names(items, "item")
        labels = [_text(label) for label in labels]
        given = label >= 0
        person, item, label = person[given], item[given], label[given]
        if not len(label):
            raise ValueError("The table holds no answers.")
        cell = pd.Index(person.astype(np.int64) * len(items) + item)
        if cell.has_duplicates:
            first = cell.duplicated().argmax()
            who, what = people[person[first]], items[item[first]]
            raise ValueError(f"{who!r} answers {what!r} twice. Keep one of the two answers.")

        # There are far fewer distinct (item, label) pairs than answers, so work on the pairs.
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

    def with_key(self, key: Key) -> Responses:
        """The same answers, with this whole or partial key. A key that nobody chose is valid.

        A list, tuple or set accepts any of its answers, and so does a text such as ``"B|C"``.

        Example:
            >>> table = pd.DataFrame({"Q1": ["A", "B", "C"]})
            >>> Responses.from_wide(table).with_key({"Q1": ["B", "C"]}).options
            [('A', 'B|C')]
        """
        if not isinstance(key, Mapping | pd.Series):
            raise TypeError("A key maps items to answers: pass a dict or a pandas Series.")
        plain = self.as_chosen or self
        options, counts = list(plain.options), plain.counts().tolist()
        accepted = {}
        for j, value in by_position(key, self.items, "key").items():
            item = self.items[j]
            if isinstance(value, str) and item in self.accepted and value == self.key.get(item):
                value = self.accepted[item]  # what this text means is already settled
            answers = _answers_in(value, dict(zip(options[j], counts[j], strict=False)), item)
            if answers:
                accepted[item] = answers
            if new := [answer for answer in answers if answer not in options[j]]:
                options[j] = at_least_two([*options[j], *new])
        plain._check_same_alphabet(accepted)
        return replace(plain, options=options)._merge(accepted)

    def _check_same_alphabet(self, accepted: dict[str, tuple[str, ...]]) -> None:
        """Refuse a key of letters for answers that are numbers, say."""
        answered = np.unique(self.item).tolist()
        checked = [j for j in answered if self.items[j] in accepted]
        in_options = set().union(*self.options)
        in_key = set().union(*accepted.values())
        if len(checked) > 2 and in_options.isdisjoint(in_key):
            j = checked[0]
            raise ValueError(
                f"The key has answers such as {accepted[self.items[j]][0]!r}, but people gave "
                f"answers such as {self.options[j][0]!r}. Write both in the same way."
            )

    def _merge(self, accepted: dict[str, tuple[str, ...]]) -> Responses:
        """Set the key. The model knows one right option, so an item's accepted ones become one."""
        key = {item: answers[0] for item, answers in accepted.items()}
        if all(len(answers) == 1 for answers in accepted.values()):
            return replace(self, key=key, accepted=accepted)
        options = list(self.options)
        new_position = np.tile(np.arange(self.n_options.max(), dtype=np.int32), (len(options), 1))
        for j, item in enumerate(self.items):
            if len(accepted.get(item, ())) > 1:
                key[item] = either_label(accepted[item], options[j])
                renamed = [key[item] if old in accepted[item] else old for old in options[j]]
                options[j] = at_least_two(dict.fromkeys(renamed))
                new_position[j, : len(renamed)] = [options[j].index(new) for new in renamed]
        answer = new_position[self.item, self.answer]
        as_chosen = replace(self, key={}, accepted={})
        return replace(
            self, options=options, answer=answer, key=key, accepted=accepted, as_chosen=as_chosen
        )

    def select(self, people: Iterable[str]) -> Responses:
        """The answers of these people alone. Every item keeps its options."""
        people = list(dict.fromkeys(people))
        if unknown := set(people) - set(self.people):
            raise ValueError(f"There is no person {unknown.pop()!r}. See `responses.people`.")
        new_position = pd.Index(people).get_indexer(self.people)  # -1 for those left out
        person = new_position.astype(np.int32)[self.person]
        keep = person >= 0
        return replace(
            self,
            people=people,
            person=person[keep],
            item=self.item[keep],
            answer=self.answer[keep],
            as_chosen=self.as_chosen.select(people) if self.as_chosen else None,
        )

    @property
    def n_options(self) -> np.ndarray:
        """The number of options of each item."""
        return np.array([len(own) for own in self.options])

    def option_labels(self) -> np.ndarray:
        """The options as an (item, option) array, padded with empty texts."""
        labels = np.full((len(self.items), self.n_options.max()), "", dtype=object)
        for j, own in enumerate(self.options):
            labels[j, : len(own)] = own
        return labels

    def counts(self) -> np.ndarray:
        """How many people chose each option, as an (item, option) array."""
        shape = len(self.items), self.n_options.max()
        cell = np.ravel_multi_index((self.item, self.answer), shape)
        return np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)

    def key_codes(self) -> np.ndarray:
        """Each item's given key as a position in its options, or -1."""
        codes = np.full(len(self.items), -1)
        for j, item in enumerate(self.items):
            if item in self.key:
                codes[j] = self.options[j].index(self.key[item])
        return codes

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
        people, items = pd.Index(self.people, name="person"), pd.Index(self.items, name="item")
        return WideTable(cells, people, items, dtype=object, copy=False)


class WideTable(pd.DataFrame):
    """A DataFrame that can be compared with a key, whatever the key's index is called.

    pandas 3.1 raises a TypeError if a Series of texts has the same labels as the columns, under
    another name. So the Series takes the columns' name first.
    """

    @property
    def _constructor(self) -> type[WideTable]:
        return WideTable

    def align(self, other: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(other, pd.Series) and other.index.equals(self.columns):
            other = other.set_axis(self.columns)
        return super().align(other, *args, **kwargs)


def _names(labels: Iterable[Any], kind: str) -> list[str]:
    names = pd.Index([_text(label) for label in labels])
    if names.has_duplicates:
        raise ValueError(f"The {kind} {names[names.duplicated()][0]!r} appears twice.")
    return names.tolist()


def _answers_in(value: Any, chosen: dict[str, int], item: str) -> tuple[str, ...]:
    """The answers that one entry of a key accepts, spelt as the options are. A blank has none."""
    if isinstance(value, str):
        value = accepted_by(value, chosen, item)
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    elif not pd.api.types.is_list_like(value):
        value = [value]
    answers = []
    for answer in value:
        if not pd.isna(answer) and spelling(answer):
            answers.append(find(answer, chosen) or _text(answer))
    return tuple(dict.fromkeys(answers))


def _text(label: object) -> str:
    return spelling(label) if isinstance(label, float | np.floating) else str(label)


def by_position(values: Key, items: list[str], what: str) -> dict[int, Any]:
    """Turn a mapping from item names into a mapping from item positions."""
    exact = {name: j for j, name in enumerate(items)}
    loose: dict[str, int] = {}
    found = {}
    for name, value in values.items():
        j = exact.get(str(name))
        if j is None:
            loose = loose or {spelling(item): j for item, j in exact.items()}  # slow, so made late
            j = loose.get(spelling(name))
        if j is None:
            raise ValueError(
                f"The item {name!r} in the {what} does not exist. Remove it, or name it as the "
                f"answers do: {', '.join(items[:5])}{', ...' if len(items) > 5 else '.'}"
            )
        if j in found:
            raise ValueError(f"The item {name!r} is in the {what} twice. Keep one.")
        found[j] = value
    return found
