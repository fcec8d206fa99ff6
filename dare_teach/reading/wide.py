"""Tables with a row for each person, which include most quiz exports."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from dare_teach.reading.answers import unroll
from dare_teach.reading.columns import free_text, guess_names, item_column, not_items
from dare_teach.reading.exports import numbered_questions, points, scored_questions
from dare_teach.reading.headings import having, stem
from dare_teach.reading.people import name_rows, person_columns, split_rows, without_strays
from dare_teach.reading.settings import Account, ReadError, Settings, flag, some
from dare_teach.reading.table import make_table, named


def read_wide(table: pd.DataFrame, settings: Settings, account: Account) -> pd.DataFrame:
    """Sort the columns into people, items, key and the rest; then unroll the items."""
    headings, forced = some(table), named(table, [*settings.items, *settings.answer])
    ids, names = person_columns(table.drop(columns=forced), settings)
    names = names if ids or names else guess_names(table.drop(columns=forced))
    account.person_columns = ids or names
    account.set_aside |= dict.fromkeys(names if ids else [], "people are named by their id")
    table, key_rows = split_rows(table, ids, names, account)
    table = name_rows(without_strays(table, ids + names, account), ids, names, settings, account)
    table = table.drop(columns=ids + names)
    account.totals = _totals(table)

    by_number = account.layout in ("moodle", "zipgrade")
    key, why = (numbered_questions if by_number else scored_questions)(table, account)
    if settings.answer:
        why = dict.fromkeys(table, "you named other columns as the answers")
    elif by_number or len(key.columns):
        others = dict.fromkeys(table.columns.drop(key.columns), "it is not a marked question")
        why = others | why | dict.fromkeys(free_text(table[key.columns]), "it is free text")
    else:
        why |= not_items(table.drop(columns=list(why)), account.layout)
    aside = [x for x in table if x in why and x not in forced]
    account.set_aside |= {x: why[x] for x in aside}
    table = table.drop(columns=aside)
    if table.empty:
        raise ReadError(
            f"Found {len(table)} people and {len(table.columns)} items under {headings}. Name the "
            f"items with {flag('items', 'COLUMN')}, or check --separator and --header-row."
        )

    items = [re.sub(r"\D+", "Q", x) if by_number and x in key else x for x in table]
    key = (key_rows if len(key_rows) else key).reindex(columns=table.columns)
    cells = np.vstack([table.to_numpy(), key.to_numpy(object, na_value="")])
    person = np.array([*table.index, *[None] * len(key)], object)
    return unroll(cells, person, np.full(len(cells), "", object), items)


def transpose(table: pd.DataFrame, settings: Settings, account: Account) -> pd.DataFrame:
    """Turn a table with a row for each item, and a column for each person, on its side."""
    item = item_column(table, settings) or table.columns[0]
    others = having(table, "item id", "bare id", "item", "total", "other", "unnamed")
    aside = [x for x in others if x != item]
    account.set_aside |= dict.fromkeys(aside, "it is not a person")
    people = table.drop(columns=[item, *aside])
    header = ["Name", *(name or f"Row {row}" for row, name in table[item].items())]
    cells = np.column_stack([people.columns.to_numpy(object), people.to_numpy().T])
    return make_table(cells, table.columns.get_indexer(people.columns) + 1, header)


def _totals(table: pd.DataFrame) -> dict[str, float]:
    totals = having(table, "total")
    series = Counter(map(stem, totals))
    for heading in [x for x in totals if series[stem(x)] == 1]:  # not Points 1, Points 2
        earned = pd.Series(points(table[heading])[0], table.index)
        if found := earned[np.isfinite(earned)].to_dict():
            return found
    return {}
