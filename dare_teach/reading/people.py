"""Which columns name people, and which rows are people."""

import pandas as pd

from dare_teach.options import spelling
from dare_teach.reading.headings import KEY_ROW, SUMMARY, having, matches, role
from dare_teach.reading.settings import Account, ReadError, Settings, flag, some
from dare_teach.reading.table import distinct, joined, named, numbered, without

NOBODY = ["0", "-", "NA", "N/A", "anonymous"]  # what exports write for a missing id


def person_columns(table: pd.DataFrame, settings: Settings) -> tuple[list[str], list[str]]:
    """The id columns, and the name columns."""

    def best(role: str) -> list[str]:
        sizes = {x: len(own) for x, own in distinct(table[having(table, role)]).items() if own}
        return [max(sizes, key=sizes.__getitem__)] if sizes else []

    if chosen := named(table, settings.person):
        return (chosen, []) if having(chosen, "id", "bare id") else ([], chosen)
    first, last, whole = best("first name"), best("last name"), best("name")
    return best("id") or best("bare id"), first + last if first and last else first + whole + last


def split_rows(
    table: pd.DataFrame, ids: list[str], names: list[str], account: Account
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of people, and the KEY rows. Rows such as "Overall average" are neither."""
    who = joined(table, ids + names)
    if ids + names:  # a row with no name may be labelled in the first column
        who = who.where(who.astype(bool), table.iloc[:, 0])
    key = matches(who, KEY_ROW)
    if ids and names:
        key |= matches(joined(table, ids), KEY_ROW) | matches(joined(table, names), KEY_ROW)
    if key.any():
        account.key_source = "the KEY row"
    summary = matches(who[~key], SUMMARY)
    why = f"{some(who[~key][summary].unique())} is not a person"
    return without(table[~key], summary, why, account), table[key]


def without_strays(table: pd.DataFrame, who: list[str], account: Account) -> pd.DataFrame:
    """Leave out rows that are nobody's, such as a second header or a row of sums."""
    cells = table[[x for x in table if x not in who and role(x) in ("", "unnamed")]].to_numpy()
    stray = ~cells.astype(bool).any(axis=1) & (joined(table, who) == "").to_numpy() & bool(who)
    if len(table) >= 10:
        usual = [set(map(_kind, set(column))) for column in cells[2:-3][:100, :100].T]
        for n in [0, 1, -3, -2, -1]:
            odd = [_kind(x) not in kinds for x, kinds in zip(cells[n], usual, strict=False) if x]
            stray[n] |= len(odd) > 2 and sum(odd) > 0.75 * len(odd) and len(set(cells[n])) > 1
    return without(table, stray, "it holds nothing like an answer", account)


def _kind(text: str) -> tuple[bool, ...]:
    """Tells letters, words, digits, longer numbers and questions apart."""
    text = spelling(text)
    return len(text) == 1, text.islower(), text[-1:].isdigit(), text.endswith(("?", ":", "}"))


def name_rows(
    table: pd.DataFrame, ids: list[str], names: list[str], settings: Settings, account: Account
) -> pd.DataFrame:
    """Index a wide table by person. A repeated id is one person; a repeated name may be two."""
    id_, name = joined(table, ids), joined(table, names)
    id_ = id_.mask(id_.isin(NOBODY) & id_.duplicated(keep=False), "")
    if account.layout == "moodle":  # its report of all tries has the email on the first try only
        id_ = id_.mask((id_ == "") & (name != "")).groupby(name).ffill().fillna("")
    who = id_.where(id_ != "", name)
    if who.nunique() < (who != "").sum() / 2 and not settings.keep and len(who) > 5:
        raise ReadError(
            f"{who[who != ''].mode()[0]!r} and others fill many rows. If each row is one answer, "
            f"name the columns with {flag('item', 'COLUMN')}, --person and --answer. If each is "
            f"an attempt, use {flag('keep', 'first', 'last', 'all')}."
        )
    # Two people may fill in one id by mistake, but not one email address.
    same = who.where(matches(who, ".*@.*"), who + " / " + name).map(spelling)
    if settings.keep in ("first", "last"):
        drop = (who != "") & same.duplicated(keep=settings.keep)
        why = f"only the {settings.keep} attempt of {some(who[drop].unique())} counts"
    else:
        repeats = table[(id_ != "") & id_.duplicated(keep=False)].duplicated()
        drop, why = repeats.reindex(table.index, fill_value=False), "an exact repeat counts once"
        if (again := (id_ != "") & same.duplicated() & ~drop).any() and not settings.keep:
            raise ReadError(
                f"There is more than one attempt by {some(who[again].unique())}. Choose which "
                f"counts, by its place in the file, with {flag('keep', 'first', 'last', 'all')}."
            )
    table, who, name = without(table, drop, why, account), who[~drop], name[~drop]
    if not ids + names:
        return table.set_axis([str(n + 1) for n in range(len(table))])
    if shared := some(who[who.duplicated() & (who != "")].unique()):
        account.notes.append(f"Rows that share a name are kept apart, and numbered: {shared}.")
    if nameless := some(table.index[who == ""]):
        account.notes.append(f"Rows with no name are named by row: {nameless}.")
    people = numbered(own or f"Row {row}" for row, own in who.items())
    account.names = {x: own for x, own in zip(people, name, strict=True) if ids and own}
    return table.set_axis(people)
