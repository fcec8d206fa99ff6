"""Arrays with a row for each row of the table, and a column for each question of the plan."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dare_teach.reading.plan import Plan
from dare_teach.reading.settings import ReadError, flag, in_full
from dare_teach.spelling import spelling


class Item(NamedTuple):
    """A question in one version of the test."""

    name: str  # as the results print it: "Q1", or "Q1 (version A)"
    question: str
    version: str


def cells_of(
    rows: pd.DataFrame, plan: Plan, part: str, notes: list[str] | None = None
) -> np.ndarray:
    """Each question's "answer", "key", "earned" or "worth" cells, with the blanks emptied."""
    columns = [getattr(question, part) for question in plan.questions]
    cells = rows.reindex(columns=columns, fill_value="").to_numpy(object, copy=True)
    found = set()
    for j, question in enumerate(plan.questions):
        if question.blanks:
            blank = pd.Index(cells[:, j], object).isin(question.blanks)
            found.update(cells[blank, j])
            cells[blank, j] = ""
    if found and notes is not None:
        notes.append(f"Read as blanks: {in_full(sorted(found))}. To change that, use --blank.")
    return cells


def versions_in_table(
    rows: pd.DataFrame, plan: Plan, is_person: pd.Series, cells: np.ndarray
) -> tuple[pd.Series, bool]:
    """Each row's version, and whether there are several. Empty if nobody sat that version."""
    if not plan.version:
        return pd.Series("", rows.index, object), False
    answered = is_person & (cells != "").any(axis=1)
    first: dict[str, str] = {}
    texts = rows[plan.version]
    version = texts.map({x: first.setdefault(spelling(x), x) for x in sorted(set(texts))})
    sat = set(version[answered]) - {""}
    if len(sat) < 2:
        version = version.mask(version == "", min(sat, default=""))
        return version.where(version.isin(sat), ""), False
    needs_one = answered | rows.index.isin(plan.key_rows + plan.points_rows)
    if (missing := needs_one & (version == "")).any():
        raise ReadError(
            f"The file holds two versions of the test, or more, and row {missing.idxmax()} has "
            f"none under {plan.version!r}. Fill it in. Only if all versions have the same "
            f"questions and options in the same order, use {flag('ignore', plan.version)}."
        )
    return version.where(version.isin(sat), ""), True


def find_items(
    rows: pd.DataFrame, plan: Plan, version: pd.Series, several: bool
) -> tuple[np.ndarray, list[Item]]:
    """Each cell's item, as a position in the list of items, or -1 if it has none."""
    position: dict[Item, int] = {}
    item = np.full((len(rows), len(plan.questions)), -1)
    versions = sorted(set(version.unique()) - {""}) or [""]
    for own in versions:
        sat = (version == own).to_numpy()
        for j, question in enumerate(plan.questions):
            task, tasks = 0, [question.name]
            if question.item:
                task, texts = pd.factorize(rows[question.item].to_numpy()[sat])
                tasks = [text and f"{text} {question.name}".strip() for text in texts]
            found = []
            for name in tasks:
                new = Item(f"{name} (version {own})" if several else name, name, own)
                found.append(position.setdefault(new, len(position)) if name else -1)
            item[sat, j] = np.array(found)[task]
    return item, list(position)


def items_shown(
    rows: pd.DataFrame, plan: Plan, who: pd.Series, item: np.ndarray, items: list[Item]
) -> pd.DataFrame:
    """Whether each person was shown each item: their row names it, or has points for it."""
    always = np.array([bool(q.item) or not q.earned for q in plan.questions])
    shown = (item >= 0) & (always | (cells_of(rows, plan, "earned") != ""))
    person, people = pd.factorize(who)
    row, column = np.nonzero(shown & (person >= 0)[:, None])
    table = np.zeros((len(people), len(items)), bool)
    table[person[row], item[row, column]] = True
    return pd.DataFrame(table, people, [own.name for own in items])
