"""A key in a file of its own."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from dare_teach.options import UNSEEN, spelling
from dare_teach.reading.files import Source, read_rows
from dare_teach.reading.headings import KEY_ROW, having, matching, role
from dare_teach.reading.settings import Account, ReadError, Settings, some
from dare_teach.reading.table import to_grid

type Pairs = list[tuple[str, str]]  # of an item and its answer

NO_KEY = ("", "NA", "?", *UNSEEN)


def read_key(
    source: Source, items: Sequence[str] | None = None, **overrides: Any
) -> dict[str, str]:
    """Read a whole or partial key: two columns, a row under the items' names, or a bare list.

    Args:
        source: A path or a DataFrame.
        items: The test's items. A bare list follows their order; without them, it counts from 1.
        **overrides: ``separator``, ``encoding`` or ``sheet``.

    Example:
        >>> import pandas as pd
        >>> read_key(pd.DataFrame({"Question": [1, 2], "Key": ["C", "A"]}), items=["Q1", "Q2"])
        {'Q1': 'C', 'Q2': 'A'}
    """
    items = list(items or [])
    grid, _ = to_grid(read_rows(source, Settings(**overrides), Account()))
    grid = grid[:, grid.astype(bool).any(axis=0)]
    pairs = _pairs(grid, items)
    if pairs is None:  # perhaps a bare list, in which spaces were taken for separators
        pairs = _pairs(np.array([[" ".join(filter(None, row))] for row in grid], object), items)
    if pairs is None:
        raise ReadError(
            f"The key does not fit the {len(items)} items ({some(items)}). Write it as two "
            "columns, item and answer, or as a list with one answer for each item."
        )
    key: dict[str, str] = {}
    for item, answer in _by_number(pairs, items):
        if answer not in NO_KEY and spelling(key.setdefault(item, answer)) != spelling(answer):
            raise ReadError(f"The key gives {item!r} two answers. Keep one.")
    if not key:
        raise ReadError("The key holds no answers. Write it as two columns, item and answer.")
    return key


def _pairs(grid: np.ndarray, items: list[str]) -> Pairs | None:
    """The pairs, from whichever shape the grid has."""
    filled = (grid != "").sum(axis=1)
    if grid.shape[1] == 1:
        return _from_list(list(grid[:, 0]), items)
    if np.count_nonzero(filled) == 1:
        return _from_list(list(grid[filled.argmax()]), items)
    grid = grid[np.argmax(filled > 1) :]  # skips a title
    grid = grid[(grid != "").any(axis=1)]
    header = list(grid[0])
    what, said = having(header, "item id", "bare id", "item"), having(header, "key", "answer")
    if what and said:
        return [(row[header.index(what[0])], row[header.index(said[0])]) for row in grid[1:]]
    known = set(map(spelling, items))
    across = len(grid) == 2 and spelling(header[1]) in known and spelling(grid[1, 0]) not in known
    if across or (len(grid) == 2 and len(header) > 2):  # a row of answers under the items' names
        pairs = [(x, y) for x, y in grid.T if x]
        return [(x, y) for x, y in pairs if x in items or not (role(x) or matching(KEY_ROW, [y]))]
    if grid.shape[1] != 2:
        return None
    pairs = [(x, y) for x, y in grid]
    named = [not items or spelling(x) in known or bool(re.search(r"\d", x)) for x, _ in pairs]
    headed = bool(what or said) or not named[0]
    return pairs[headed:] if sum(named) > len(named) / 3 else None


def _from_list(line: list[str], items: list[str]) -> Pairs | None:
    """A bare list of answers, perhaps under a heading, or run together as in CDADB."""
    while len(line) != len(items) and not line[-1]:
        line.pop()
    if len(line) == 2 and line[0] in items and len(items) != 2:
        return [(line[0], line[1])]
    headed = matching(KEY_ROW, line[:1]) or (line[0] == "x" and items)  # R heads a list with x
    if len(line) > 1 and headed and len(line) != len(items):
        line = line[1:]
    if len(line) == 1 and len(line[0]) == len(items):
        line = list(line[0])
    names = items or [str(n + 1) for n in range(len(line))]
    return list(zip(names, line, strict=True)) if len(line) == len(names) else None


def _by_number(pairs: Pairs, items: list[str]) -> Pairs:
    """If no name is an item's, match by number: 3 or "Question 3" is Q3."""

    def number(name: str) -> str:
        found = re.fullmatch(r"\D*0*(\d+)\D*", name)
        return found[1] if found else name

    by_number = {number(item): item for item in items}
    if len(by_number) < len(items) or {spelling(x) for x, _ in pairs} & set(map(spelling, items)):
        return pairs
    return [(by_number.get(number(name), name), answer) for name, answer in pairs]
