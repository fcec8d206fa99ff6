"""From rows of text to a table: a DataFrame of texts, indexed by the file's row numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import batched, chain

import numpy as np
import pandas as pd

from dare_teach.options import spelling
from dare_teach.reading.files import Rows, check_limit
from dare_teach.reading.headings import FOOTER, matches, role
from dare_teach.reading.settings import Account, ReadError, Settings, flag, some


def to_grid(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """An array of tidy texts, and the length that each row had."""
    tidy = cache(_tidy)  # equal texts then share their memory
    texts, lengths = list[str](), list[int]()
    for batch in batched(rows, 200):
        texts += map(tidy, chain(*batch))
        lengths += map(len, batch)
    if not any(texts):
        raise ReadError("The table is empty. It needs a header row, and rows of answers.")
    length, width = np.array(lengths), max(lengths)
    check_limit(len(length) * width)
    cells = np.full((len(length), width), "", dtype=object)
    cells[np.arange(width) < length[:, None]] = np.fromiter(texts, object)
    return cells, length


def _tidy(text: str) -> str:
    """Drop what nobody sees: stray spaces, and the marks that keep a spreadsheet's cell text."""
    if not (text.isascii() and text.isprintable()):
        text = re.sub("[\0\u200b\ufeff]", "", unicodedata.normalize("NFC", text))
    text = " ".join(text.split())
    quoted = "'" in text or '"' in text
    return re.sub(r"""^'(?=[-=+@])|^="(.*)"$""", r"\1", text) if quoted else text


def to_table(rows: Rows, settings: Settings, account: Account) -> pd.DataFrame:
    """Find the header. Drop what lies above it, footers, and empty rows."""
    cells, length = to_grid(rows)
    filled, row = cells.astype(bool), np.arange(1, len(cells) + 1)
    count = filled.sum(axis=1)
    top = _header_row(cells, count) if settings.header_row is None else settings.header_row
    body = (row > top) & (count > 0)
    if top < 0 or not body.any():
        raise ReadError(f"The table has no answers below row {top}, which was read as its header.")
    head, width = (cells[top - 1], length[top - 1]) if top else (cells[0] * 0, length.max())
    if (length[body] == width + 1).all() and _has_row_names(head, cells[body]):
        head, width = np.roll(head, 1), width + 1
    if len(long := row[body & filled[:, width:].any(axis=1)]):
        raise ReadError(
            f"Row {long[0]} has more cells than the header in row {top}, so its answers may be "
            "out of place. Put quotes round any cell that holds the separator, or use "
            f"{flag('header_row', 'N')}."
        )
    if len(short := row[body & (count > 1) & (length < np.median(length[body]))]):
        account.notes.append(f"Rows that end early have blanks at the end: {some(short.tolist())}.")

    table = make_table(cells, row, [x or f"Column {j + 1}" for j, x in enumerate(head)])
    table = table.loc[count > 0, head.astype(bool) | filled[body].any(axis=0)]
    footer = count == 1
    footer[footer] = matches(pd.Series(cells[footer, 0], dtype=object), FOOTER)
    for why, mask in [
        ("above the header", row < top),
        ("the header again", (row > top) & (cells == head).all(axis=1)),
        ("a footer", (row > top) & footer),
    ]:
        table = without(table, mask[table.index - 1], why, account)
    if settings.header_row is None and _holds_answers(head, cells[top : top + 200]):
        raise ReadError(
            f"Row {top} looks like answers, not headings. If the table has no header, use "
            f"{flag('header_row', 0)}; if that row is the header, --header-row {top}."
        )
    return table[table.index > top]


def _header_row(cells: np.ndarray, count: np.ndarray) -> int:
    """The first row that is over half as full as the fullest, and is not a title."""
    first = np.flatnonzero(count)[:50]
    for n in first:
        title = re.fullmatch(r".*:|# .*", cells[n, 0]) or not count[n + 1 : n + 2].any()
        if count[n] == count[first].max() or (count[n] > count[first].max() / 2 and not title):
            break
    return int(n) + 1


def _has_row_names(head: np.ndarray, cells: np.ndarray) -> bool:
    """R writes no heading over its row names, so every heading stands one place too far left."""
    spills = any(cells[:, len(np.trim_zeros(head.astype(bool), "b"))])
    return spills and (not role(head[0]) or cells[0, 0] == "1")


def _holds_answers(head: np.ndarray, cells: np.ndarray) -> bool:
    """Whether most headings come again in their own columns. A run such as 1, 2, 3 may."""
    same = cells == head
    again = [x for x in head[same[~same.all(axis=1)].any(axis=0)] if x]
    run = again == sorted(set(again), key=lambda x: (len(x), x)) and all(len(x) < 3 for x in again)
    return len(again) > sum(map(bool, head)) / 2 and not run


def make_table(cells: np.ndarray, rows: np.ndarray, header: list[str]) -> pd.DataFrame:
    """Texts stay Python objects: pandas's own text type is slow with thousands of columns."""
    return pd.DataFrame(cells, rows, pd.Index(numbered(header), object), object, copy=False)


def without(table: pd.DataFrame, rows: np.ndarray, why: str, account: Account) -> pd.DataFrame:
    """Leave out some rows, given by a mask, and say so."""
    if not rows.any():
        return table
    numbers = table.index[rows].tolist()
    account.notes.append(f"Set aside row{'s' * (len(numbers) > 1)} {some(numbers)}: {why}.")
    return table[~rows]


def named(table: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """The columns that the user names."""
    found = []
    for name in names:
        same = [name] if name in table else [x for x in table if spelling(x) == spelling(name)]
        if not same:
            raise ReadError(f"There is no column {name!r}. The table has {some(table)}.")
        found += same
    return list(dict.fromkeys(found))


def distinct(table: pd.DataFrame) -> dict[str, set[str]]:
    """The different texts in each column."""
    return {x: set(cells) - {""} for x, cells in zip(table, table.to_numpy().T, strict=True)}


def joined(table: pd.DataFrame, columns: list[str]) -> pd.Series:
    """Several columns read as one, such as a first and a last name."""
    if len(columns) < 2:
        return table[columns[0]] if columns else pd.Series("", table.index, dtype=object)
    texts = [" ".join(filter(None, row)) for row in table[columns].to_numpy().tolist()]
    return pd.Series(texts, table.index, dtype=object)


def numbered(names: Iterable[str]) -> list[str]:
    """Tell equal names apart: Ann, Ann (2)."""
    names = list(names)
    taken, seen = set(names), Counter[str]()
    for n, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            names[n] = f"{name} ({seen[name]})"
    return names
