"""The reader's second half: follow a plan, and list all that it leaves out or changes."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dare_teach.options import check_option_count
from dare_teach.reading.applying.items import (
    Item,
    cells_of,
    find_items,
    items_shown,
    versions_in_table,
)
from dare_teach.reading.applying.key import FoundKey, key_in_table, lay_over, score_marks
from dare_teach.reading.applying.merging import merge_spellings
from dare_teach.reading.applying.persons import name_answers, name_sheets, without_repeats
from dare_teach.reading.key_file import KeyFile
from dare_teach.reading.plan import Plan
from dare_teach.reading.settings import ReadError, a_few, flag, in_full
from dare_teach.reading.table import as_points, joined, note_rows
from dare_teach.responses import Responses


@dataclass
class Reading:
    """The responses in a table, with the account of how they were read.

    Attributes:
        responses: The answers, with any key.
        plan: The decisions that the reader made. It can be printed.
        encoding: The encoding of a text file, and otherwise empty.
        key_source: Where the key came from, as a phrase.
        points: The items that are not worth 1 point, with their points.
        dropped: The items that were given 0 points. They are not in ``responses``.
        confirmed: The items whose answer a key file confirms.
        roster: The file's own ids, names and sections, with a row for each person.
        names: The names of people who are known by an id.
        totals: The file's own totals, by person.
        versions: If the test has several versions, each person's. Empty for an absentee.
        item_versions: Likewise for each item. A version has items of its own.
        shown: If the file says so, whether each person (row) was shown each item (column).
        set_aside: Each column or item that was left out, and why.
        notes: Everything else that was left out, merged or read as a blank.
    """

    responses: Responses
    plan: Plan
    encoding: str
    key_source: str
    points: dict[str, float]
    dropped: list[str]
    confirmed: set[str]
    roster: pd.DataFrame
    names: dict[str, str]
    totals: dict[str, float]
    versions: dict[str, str]
    item_versions: dict[str, str]
    shown: pd.DataFrame | None
    set_aside: dict[str, str]
    notes: list[str]

    @property
    def layout(self) -> str:
        """Wide, long, transposed, or the name of an export."""
        return self.plan.layout

    @property
    def person_columns(self) -> list[str]:
        """The columns that identify people. With none, people are numbered."""
        return list(self.plan.ids or self.plan.names)

    @property
    def holds_marks(self) -> bool:
        """Whether the file holds right and wrong, and not the options that people chose."""
        return self.plan.marks


def apply_plan(
    table: pd.DataFrame, plan: Plan, key_files: list[KeyFile], encoding: str, notes: list[str]
) -> Reading:
    """Read the table as the plan says, and lay the key files over its own key."""
    notes = [*notes, *plan.notes]
    rows = _without_rows_aside(table, plan, notes)
    rows, who = (name_answers if plan.long else name_sheets)(rows, plan, notes)
    cells = cells_of(rows, plan, "answer", notes)
    version, several = versions_in_table(rows, plan, who.notna(), cells)
    item, items = find_items(rows, plan, version, several)
    shown = items_shown(rows, plan, who, item, items) if plan.pools else None
    if plan.marks:
        cells, key = score_marks(rows, plan, cells, item, items, notes)
    else:
        key = key_in_table(rows, plan, cells, item, items, notes)

    person, people = pd.factorize(who)
    label, labels = pd.factorize(cells.ravel())
    columns = {"person": person.repeat(cells.shape[1]), "item": item.ravel(), "answer": label}
    answers = pd.DataFrame(columns)
    answers = answers[(answers["person"] >= 0) & (answers["item"] >= 0) & (labels != "")[label]]
    for key_file in key_files:
        lay_over(key, key_file, items, set(labels), plan, notes)
    why = _items_aside(items, key, plan)
    answers, items = _without_items(answers, items, why)
    names = [own.name for own in items]
    _check_answers(answers, names, labels, plan)
    _check_versions_have_keys(items, key, plan)

    if not (plan.exact or plan.marks):
        answers, labels = merge_spellings(answers, labels, key.texts(), plan.options, notes)
    sheets = rows[who.notna() & ~who.duplicated()].set_axis(people)
    if plan.long:
        answers, people = without_repeats(answers, people, names, labels, rows, plan, notes)
    person, item, label = (answers[name].to_numpy() for name in ["person", "item", "answer"])
    options = ["0", "1"] if plan.marks else plan.options
    responses = Responses.from_codes(people, names, labels, person, item, label, options)
    if right := {name: key.answers[name] for name in names if name in key.answers}:
        responses = responses.with_key(right)

    totals = pd.Series(as_points(sheets[plan.total]) if plan.total else np.nan, sheets.index)
    person_version = dict(zip(who, version, strict=True)) if several else {}
    return Reading(
        responses=responses,
        plan=plan,
        encoding=encoding,
        key_source=key.source if right else "",
        points={name: key.points[name] for name in names if key.points.get(name, 1) != 1},
        dropped=[name for name in why if key.points.get(name) == 0],
        confirmed=key.confirmed.intersection(names),
        roster=sheets[list(plan.roster)].reindex(responses.people, fill_value=""),
        names={x: name for x, name in joined(sheets, plan.names).items() if plan.ids and name},
        totals=totals.dropna().to_dict(),
        versions={x: person_version.get(x, "") for x in responses.people if several},
        item_versions={own.name: own.version for own in items if several},
        shown=shown,
        set_aside=plan.columns_aside | why,
        notes=notes,
    )


def _without_rows_aside(table: pd.DataFrame, plan: Plan, notes: list[str]) -> pd.DataFrame:
    by_reason = defaultdict(list)
    for row, why in sorted(plan.rows_aside.items()):
        by_reason[why].append(int(row))
    for why, rows in by_reason.items():
        note_rows(rows, why, notes)
    return table.drop(index=list(plan.rows_aside))


def _items_aside(items: list[Item], key: FoundKey, plan: Plan) -> dict[str, str]:
    """The items that are ignored or have no points, each with the reason."""
    why = {own.name: "it has 0 points" for own in items if key.points.get(own.name) == 0}
    for name in plan.items_aside:
        found = [own.name for own in items if name in (own.name, own.question)]
        found = found or [own.name for own in items if name.casefold() == own.name.casefold()]
        if not found:
            known = a_few(own.name for own in items)
            raise ReadError(f"There is no column or item {name!r}. The items are {known}.")
        why |= dict.fromkeys(found, "you asked to ignore it")
    return why


def _without_items(
    answers: pd.DataFrame, items: list[Item], aside: dict[str, str]
) -> tuple[pd.DataFrame, list[Item]]:
    if not aside:
        return answers, items
    kept = np.array([own.name not in aside for own in items])
    answers = answers[kept[answers["item"]]]
    new_position = np.cumsum(kept) - 1
    items = [own for own in items if own.name not in aside]
    return answers.assign(item=new_position[answers["item"]]), items


def _check_answers(answers: pd.DataFrame, items: list[str], labels: np.ndarray, plan: Plan) -> None:
    """Refuse answers that are missing, or too various to be choices."""
    if answers.empty:
        raise ReadError("The table holds no answers: every cell of every item is blank.")
    pairs = pd.unique(answers["item"].to_numpy() * len(labels) + answers["answer"].to_numpy())
    check_option_count(len(items), int(np.bincount(pairs // len(labels)).max()))
    if plan.long and len(answers) > 15 * len(items) and len(pairs) > 0.9 * len(answers):
        raise ReadError(
            f"Nearly everyone gave a different answer: {in_full(labels[answers['answer'][:3]])}. "
            f"Check that the answers are choices, or name another column with "
            f"{flag('answer', 'COLUMN')}."
        )


def _check_versions_have_keys(items: list[Item], key: FoundKey, plan: Plan) -> None:
    versions = {own.version for own in items}
    keyless = versions - {own.version for own in items if own.name in key.answers}
    if len(versions) > 1 and keyless:
        raise ReadError(
            f"The file holds two versions of the test, or more: {plan.version!r} has "
            f"{a_few(sorted(versions))}, and there is no key for {a_few(sorted(keyless))}. Give a "
            "key with the columns version, item and answer, or grade each version from its own "
            "file. Only if all versions have the same questions and options in the same order, "
            f"use {flag('ignore', plan.version)}."
        )
