"""A table's layout, and which columns are items, judged by their headings and what they hold."""

import re
from collections import Counter, defaultdict
from itertools import combinations, pairwise

import pandas as pd

from dare_teach.options import MAX_OPTIONS, spelling
from dare_teach.reading.exports import SIGNS
from dare_teach.reading.headings import QUESTION, WHAT, WHO, having, matches, matching, role, stem
from dare_teach.reading.settings import ReadError, Settings, flag, some
from dare_teach.reading.table import distinct, named

YES_NO = {"true", "false", "t", "f", "yes", "no"}


def guess_layout(table: pd.DataFrame, settings: Settings) -> str:
    """A known export, or else wide, long or transposed."""
    for layout, signs in SIGNS.items():
        if all(matching(sign, table) for sign in signs):
            return layout
    width, item = len(table.columns), item_column(table, settings)
    if not (settings.person or having(table, "id", "name", "first name", "last name")):
        raters = matching(rf"{WHO}([ _.]?\d+|[ _.][a-z])", table)
        if len(raters) > width / 2 or (item and width > 2 and table[item].is_unique):
            return "transposed"
    if item and (settings.item or settings.answer or having(table, "answer") or width <= 3):
        return "long"
    if matching("Timestamp", table):
        return "google-forms"
    return "long" if _is_crossed(table) else "wide"


def item_column(table: pd.DataFrame, settings: Settings) -> str:
    """The column that names each row's item, if any. Of several, the finest."""
    found = named(table, [settings.item]) if settings.item else having(table, "item id", "item")
    found = [x for x in found if f"{x} (2)" not in table]  # not several items with that heading
    names = rf"(Q|{WHAT})[ _.]?\d+"
    found = found or [x for x in table.columns[:1] if matches(table[x][:50], names).all()]
    return max(found, key=lambda x: table[x].nunique(), default="")


def _is_crossed(table: pd.DataFrame) -> bool:
    """Whether two columns repeat their values, but together tell the rows apart."""
    plain = [x for x in table if not re.search(QUESTION, x) or role(x) == "unnamed"]
    if len(table) < 24 or not max(3, 0.75 * len(table.columns)) <= len(plain) <= 20:
        return False
    sizes = table[plain].nunique()
    pairs = combinations(sizes.index[sizes <= len(table) / 2], 2)
    enough = ([x, y] for x, y in pairs if sizes[x] * sizes[y] >= 0.98 * len(table))
    return any(table.duplicated(pair).mean() < 0.02 for pair in enough)


def check_one_version(table: pd.DataFrame) -> None:
    """Refuse a table in which question 1 may not be the same question for everyone."""
    for heading, versions in distinct(table[having(table, "version")]).items():
        if len(versions) > 1:
            raise ReadError(
                f"The file holds two versions of the test, or more: {heading!r} has "
                f"{some(sorted(versions))}. Grade each version from its own file. If all have the "
                f"same questions and options in the same order, use {flag('ignore', heading)}."
            )


def free_text(table: pd.DataFrame) -> list[str]:
    """The columns in which nearly everyone wrote something different."""
    found, counts = [], table.to_numpy().astype(bool).sum(axis=0)
    for (heading, texts), filled in zip(distinct(table).items(), counts, strict=True):
        enough = filled >= 15 or (filled >= 3 and max(map(len, texts)) > 150)
        if len(texts) > MAX_OPTIONS or (enough and len(texts) > 0.8 * filled):
            found.append(heading)
    return found


def guess_names(table: pd.DataFrame) -> list[str]:
    """A column with an unknown heading that has a short text for each row, unlike the others."""
    unknown, start = [x for x in table if role(x) in ("", "unnamed")], table.head(200)
    for heading in unknown if len(table) >= 15 else unknown[:1]:
        if role(heading) or not re.search(QUESTION, heading):
            texts = set(table[heading]) - {""}
            if len(texts) > 0.7 * len(table) and max(map(len, texts)) < 80:
                index = having(table, "unnamed") == [heading]  # as pandas and R write row names
                others = set(start.drop(columns=heading).to_numpy().flat)
                if index or start[heading].isin(others).mean() < 0.6:
                    return [heading]
    return []


def not_items(table: pd.DataFrame, layout: str) -> dict[str, str]:
    """The columns that are not items, each with the reason."""
    why = {x: "its heading is not that of an item" for x in table if role(x)}
    why |= dict.fromkeys(having(table, "unnamed"), "it has no heading")
    series = Counter(map(stem, table))
    # Mark 1, Mark 2 and so on are items if nothing else is. Answer, Answer (2) always are.
    for heading in list(why) if len(why) == len(table.columns) else having(why, "item", "answer"):
        if series[stem(heading)] > 1:
            del why[heading]
    why = dict.fromkeys(free_text(table), "it is free text") | why
    for rule in [_keys_and_marks, _odd_ones_out] if layout != "transposed" else []:
        rest = table.drop(columns=list(why))
        why |= dict.fromkeys(rule(rest), "it is unlike the items; --items keeps it")
    return why


def _keys_and_marks(table: pd.DataFrame) -> list[str]:
    """Series of columns that are the same in every row, or that follow items with 0 or a mark."""
    values, series, found = distinct(table), defaultdict(list), []
    flat = {x: len(own - {"0", "0.0"}) <= 1 for x, own in values.items()}
    after_item = {y for x, y in pairwise(table) if not flat[x]}
    for heading in table:
        series[stem(heading)].append(heading)
    for own in series.values():
        keys = max(len(values[x]) for x in own) == 1
        marks = all(map(flat.get, own)) and len(after_item.intersection(own)) > len(own) / 2
        if (keys or marks) and 1 < len(own) <= len(flat) / 2 and len(table) > 5:
            found += own
    return found


def _odd_ones_out(table: pd.DataFrame) -> list[str]:
    """The columns with short headings that are unlike most others, such as a class's name."""
    half, plain = len(table.columns) / 2, [x for x in table if not re.search(QUESTION, x)]
    if not plain or sum(bool(re.search(r"\d", x)) for x in table) > half:
        return plain
    values = {x: set(map(spelling, texts)) for x, texts in distinct(table).items()}
    uses = Counter(value for own in values.values() for value in own)
    common = {value for value, n in uses.items() if n > max(half, 2)}
    alike = [own for own in values.values() if len(own & common) > len(own) / 2]
    if len(alike) > half:  # most columns share their options
        usual = YES_NO.union(*alike)
        return [x for x in plain if len(values[x] & usual) <= len(values[x]) / 2 and values[x]]
    leading = [x for x, y in zip(plain, table, strict=False) if x == y]
    return leading if len(plain) < half else []  # those that come before the first question
