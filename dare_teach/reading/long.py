"""Tables with a row for each answer, which include the results from Mechanical Turk."""

import pandas as pd

from dare_teach.options import spelling
from dare_teach.reading.answers import unroll
from dare_teach.reading.columns import free_text, item_column
from dare_teach.reading.exports import turk_questions
from dare_teach.reading.headings import having, matching, role
from dare_teach.reading.people import person_columns, split_rows
from dare_teach.reading.settings import Account, ReadError, Settings, flag, some
from dare_teach.reading.spellings import FROM_PROGRAMS
from dare_teach.reading.table import joined, named, without

MISSING = ["", "-", *FROM_PROGRAMS]


def read_long(table: pd.DataFrame, settings: Settings, account: Account) -> pd.DataFrame:
    """Find the person, item and answer columns, and any column that holds the key."""
    if account.layout == "mturk":
        table = turk_questions(table, account)
    who, what, said = _columns(table, settings, account.layout)
    keys = [x for x in having(table, "key") if x not in said and len(said) == 1][:1]
    used = list(dict.fromkeys([*who, what, *said, *keys]))
    why = "it is not the person, the item or the answer"
    account.set_aside |= dict.fromkeys(table.columns.drop(used), why)
    account.person_columns = who

    table, key_rows = split_rows(table[used], who, [], account)
    nameless = table[who].isin(MISSING).all(axis=1) | table[what].isin(MISSING)
    if len(lost := table.index[nameless][~table[nameless][said].isin(MISSING).all(axis=1)]):
        raise ReadError(f"Row {lost[0]} has an answer, but no person or no item. Fill it in.")
    table = without(table, nameless, "no answer, and no person or no item", account)
    for heading in keys:
        right = table.drop_duplicates([what, heading])
        key_rows = pd.concat([key_rows, right.assign(**{said[0]: right[heading]})])
        account.key_source = f"the column {heading!r}"
    rows = pd.concat([table, key_rows], ignore_index=True)
    person, task = joined(rows, who).where(rows.index < len(table)), rows[what]
    person = _one_spelling(person, task, account)
    task = _one_spelling(task, person, account)
    questions = [x.removeprefix("Answer.") for x in said] if len(said) > 1 else [""]
    return unroll(rows[said].to_numpy(), person.to_numpy(), task.to_numpy(), questions)


def _columns(
    table: pd.DataFrame, settings: Settings, layout: str
) -> tuple[list[str], str, list[str]]:
    """The person's columns, the item's column, and the columns of answers."""
    ids, names = person_columns(table, settings)
    who = names if names and ids == having(ids, "bare id") else ids  # a bare id numbers the rows
    what = item_column(table, settings)
    said = named(table, settings.answer) or having(table, "answer")
    if layout == "mturk" and not settings.answer:
        said = [x for x in matching(r"Answer\..+", table) if any(table[x])]
        prose = free_text(table[said])
        plain = [x for x in said if role(x.partition(".")[2]) not in ("other", "id")]
        said = [x for x in (plain if len(said) > 1 else said) if x not in prose]
    elif len(said) > 1 and not settings.answer:
        cure = flag("answer", said[0])
        raise ReadError(f"Any of {some(said)} could hold the answers. Choose with {cure}.")
    if len(table.columns) == 3 and not (who or what or said) and settings.layout:
        return [table.columns[0]], table.columns[1], [table.columns[2]]
    for name, found in [("person", who), ("item", what), ("answer", said)]:
        if not found:
            raise ReadError(
                f"Found no column that holds the {name}, among {some(table)}. Name it with "
                f"{flag(name, 'COLUMN')}, or use --layout wide if each row is a person."
            )
    return who, what, said


def _one_spelling(names: pd.Series, other: pd.Series, account: Account) -> pd.Series:
    """Read "ann" as "Ann", unless someone would then have answered an item twice."""
    first: dict[str, str] = {}
    usual = {x: first.setdefault(spelling(x), x) for x in names.value_counts().index}
    if len(first) == len(usual):
        return names
    merged, odd = names.map(usual), some(x for x in usual if usual[x] != x)
    before, after = (pd.concat([x, other], axis=1).dropna().duplicated() for x in (names, merged))
    if after.sum() > before.sum():
        account.notes.append(f"Kept {odd} apart from names that differ only in case or spelling.")
        return names
    account.notes.append(f"Read {odd} as the names that differ only in case or spelling.")
    return merged
