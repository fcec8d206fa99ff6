"""From rows of text to a table: a DataFrame of texts, indexed by the file's row numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import batched, chain

import numpy as np
import pandas as pd

from dare_teach.reading.files import Rows, check_limit
from dare_teach.reading.headings import PEOPLE, having, matching, role, stem
from dare_teach.reading.settings import ReadError, a_few, flag, in_full

FOOTER = r"(exported|generated|printed|downloaded|source:|note:|#) .*|```.*"
MARK_WORDS = dict.fromkeys(["correct", "right", "true", "✓", "✔"], "1")
MARK_WORDS |= dict.fromkeys(["incorrect", "wrong", "false", "✗", "✘"], "0")


def to_grid(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """An array of tidy texts, and the length that each row had."""
    tidy = cache(_tidy)  # equal texts then share their memory
    texts, lengths = list[str](), list[int]()
    for batch in batched(rows, 200, strict=False):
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


def to_table(rows: Rows, header_row: int | None, notes: list[str]) -> pd.DataFrame:
    """Find the header. Drop what lies above it, footers, and empty rows."""
    cells, length = to_grid(rows)
    filled, number = cells.astype(bool), np.arange(1, len(cells) + 1)
    count = filled.sum(axis=1)
    top = _header_row(cells, count) if header_row is None else header_row
    body = (number > top) & (count > 0)
    no_answers = f"The table has no answers below row {top}, which was read as its header."
    if top < 0 or not body.any():
        raise ReadError(no_answers)
    head = _headings(cells, top)
    width = length[top - 1] if top else length.max()
    if (length[body] == width + 1).all() and _has_row_names(head, cells[body]):
        head, width = np.roll(head, 1), width + 1
    if len(too_long := number[body & filled[:, width:].any(axis=1)]):
        raise ReadError(
            f"Row {too_long[0]} has more cells than the header in row {top}, so its answers may be "
            "out of place. Put quotes round any cell that holds the separator, or use "
            f"{flag('header_row', 'N')}."
        )
    if header_row is None and _holds_answers(head, cells[top : top + 200]):
        raise ReadError(
            f"Row {top} looks like answers, not headings. If the table has no header, use "
            f"{flag('header_row', 0)}; if that row is the header, --header-row {top}."
        )

    footer = body & (count == 1)
    footer[footer] = matches(pd.Series(cells[footer, 0], dtype=object), FOOTER)
    for why, aside in [
        ("above the header", (number < top) & (count > 0)),
        ("the header again", body & (cells == head).all(axis=1)),
        ("a footer", footer),
    ]:
        note_rows(number[aside].tolist(), why, notes)
        body &= ~aside
    if short := number[body & (count > 1) & (length < np.median(length[number > top]))].tolist():
        notes.append(f"Rows that end early have blanks at the end: {in_full(short)}.")
    if not body.any():
        raise ReadError(no_answers)
    table = make_table(cells, number, [x or f"Column {j + 1}" for j, x in enumerate(head)])
    return table.loc[body, head.astype(bool) | filled[body].any(axis=0)]


def _header_row(cells: np.ndarray, count: np.ndarray) -> int:
    """The first row that is over half as full as the fullest, and is not a title.

    A row with three known headings, one of them the people's, is the header however empty it is.
    """
    start = np.flatnonzero(count)[:50]
    fullest = count[start].max()
    for n in start:
        stands_alone = not count[n + 1 : n + 2].any()
        is_title = stands_alone or re.fullmatch(r".*:|# .*", cells[n, 0])
        if is_title and count[n] < min(fullest, 10):
            continue
        if count[n] > fullest / 2:
            break
        if count[n] > 2 and all(role(x) for x in cells[n] if x) and having(cells[n], *PEOPLE):
            break
    return int(n) + 1


def _headings(cells: np.ndarray, top: int) -> np.ndarray:
    """The header row. Where it is empty, a known heading in a row above it counts."""
    if not top:
        return np.full(cells.shape[1], "", object)
    head = cells[top - 1].copy()
    for row in cells[: top - 1][::-1][:5]:
        for j in np.flatnonzero(head == ""):
            if role(row[j]) and np.count_nonzero(row) > 2:
                head[j] = row[j]
    return head


def _has_row_names(head: np.ndarray, cells: np.ndarray) -> bool:
    """R writes no heading over its row names, so every heading stands one place too far left."""
    spills = any(cells[:, len(np.trim_zeros(head.astype(bool), "b"))])
    return spills and (not role(head[0]) or cells[0, 0] == "1")


def _holds_answers(head: np.ndarray, cells: np.ndarray) -> bool:
    """Whether most headings come again in their own columns. A run such as 1, 2, 3 may."""
    same = cells == head
    same = same[~same.all(axis=1)]  # not the header again
    again = [x for x in head[same.any(axis=0)] if x]
    run = again == sorted(set(again), key=lambda x: (len(x), x)) and all(len(x) < 3 for x in again)
    return len(again) > sum(map(bool, head)) / 2 and not run


def make_table(cells: np.ndarray, rows: np.ndarray, header: list[str]) -> pd.DataFrame:
    """Texts stay Python objects: pandas's own text type is slow with thousands of columns."""
    return pd.DataFrame(cells, rows, pd.Index(numbered(header), object), object, copy=False)


def note_rows(rows: list[int], why: str, notes: list[str]) -> None:
    """Say which rows were left out."""
    if rows:
        notes.append(f"Set aside row{'s' * (len(rows) > 1)} {in_full(rows)}: {why}.")


def columns_called(name: str, table: pd.DataFrame) -> list[str]:
    """The columns that the user means by a name, in any case. "Key #" means Key 1, Key 2..."""
    if name in table:
        return [name]
    name = " ".join(name.split()).casefold()
    return [x for x in table if name in (x.casefold(), stem(x).casefold())]


def named(table: pd.DataFrame, names: Iterable[str | None]) -> list[str]:
    """The columns that the user names, which must exist."""
    found = []
    for name in filter(None, names):
        if not (columns := columns_called(name, table)):
            raise ReadError(f"There is no column {name!r}. The table has {a_few(table)}.")
        found += columns
    return list(dict.fromkeys(found))


def distinct(table: pd.DataFrame) -> dict[str, set[str]]:
    """The different texts in each column."""
    return {x: set(cells) - {""} for x, cells in zip(table, table.to_numpy().T, strict=True)}


def matches(column: pd.Series, pattern: str) -> pd.Series:
    """Whether each cell of a column matches a pattern."""
    return column.isin(matching(pattern, column.unique()))


def rows_where(mask: pd.Series, why: str) -> dict[int, str]:
    """Some rows, for `Plan.rows_aside`."""
    return dict.fromkeys(mask.index[mask].tolist(), why)


def joined(table: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Several columns read as one, such as a first and a last name."""
    if len(columns) < 2:
        return table[columns[0]] if columns else pd.Series("", table.index, dtype=object)
    texts = [" ".join(filter(None, row)) for row in table[list(columns)].to_numpy().tolist()]
    return pd.Series(texts, table.index, dtype=object)


def as_points(cells: Sequence[str] | np.ndarray | pd.Series, possible: bool = False) -> np.ndarray:
    """The points in cells such as 8, "8,5", "correct" or "1.00 / 2". Anything else is NaN.

    Example:
        >>> as_points(["8,5", "1.00 / 2", "-"]), as_points(["1.00 / 2"], possible=True)
        (array([8.5, 1. , nan]), array([2.]))
    """
    code, texts = pd.factorize(np.asarray(cells, object))
    parts = [unicodedata.normalize("NFKC", text).split("/") for text in texts]
    numerals = [own[-1 if possible else 0].strip() for own in parts]
    numerals = [MARK_WORDS.get(x.casefold(), x.replace(",", ".")) for x in numerals]
    numbers = pd.to_numeric(np.array(numerals, object), errors="coerce").astype(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)[code]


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
