"""Moodle's Responses report of a quiz, in any language."""

import re
from collections import defaultdict
from dataclasses import replace

import pandas as pd

from dare_teach.reading.exports.groups import Described, by_number, numbered_questions
from dare_teach.reading.headings import MOODLE_TOTAL, first_matching, having, matching, stem
from dare_teach.reading.plan import Plan
from dare_teach.reading.settings import ReadError
from dare_teach.reading.table import joined


def describe(table: pd.DataFrame) -> Described:
    total = first_matching(MOODLE_TOTAL, table)
    wording, answer, key = "Question #", "Response #", "Right answer #"
    if total and not by_number(table, answer) and not by_number(table, key):
        wording, answer, key = _translated(table)
    questions = list(numbered_questions(table, answer, key))
    if total and by_number(table, key) and not questions:
        raise ReadError("This Moodle report has no responses. Download it again, with them shown.")
    if not questions or not (total or by_number(table, key)):
        return None
    if total:
        table = _carry_tries(table, total)

    wordings = by_number(table, wording)
    for n, question in enumerate(questions):
        if question.key and _is_shuffled(table[question.key]):
            for heading in [question.answer, question.key]:
                table[heading] = table[heading].map(_in_one_order).astype(object)
        if heading := wordings.get(int(question.name[1:]), ""):
            never_shown = (table[heading] == "-") & (table[question.answer] == "-")
            table.loc[never_shown, heading] = ""
            words = table[heading].map(lambda text: " ".join(sorted(re.findall(r"\w+", text))))
            if len(set(words) - {""}) > 1:  # a random question: its wording names it
                table[heading] = table[heading].groupby(words).transform("first").astype(object)
                questions[n] = replace(question, item=heading)
    last = table.iloc[-1].drop([table.columns[0], total], errors="ignore")
    average = {} if any(last) else {table.index[-1]: "the class's average"}
    pools = any(question.item for question in questions)
    return table, Plan("moodle", tuple(questions), rows_aside=average, blanks=("-",), pools=pools)


def _translated(table: pd.DataFrame) -> tuple[str, str, str]:
    """In any language, the order is question (if shown), response, right answer (if shown)."""
    series = defaultdict(list)
    for heading in matching(r"[^\d/#]+ \d+", table):
        series[stem(heading)].append(heading)
    longest = max(map(len, series.values()), default=0)
    stems = [name for name in series if len(series[name]) == longest][-3:]
    patterns = [re.escape(name[:-2]).replace("\\ ", " ") + " #" for name in stems]
    texts = [set(table[series[name]].to_numpy().flat) - {"", "-"} for name in stems]
    if len(stems) < 2 or texts[-1].isdisjoint(texts[-2]):  # no right answers
        patterns.append("")
    wording, answer, key = ["", "", *patterns][-3:]
    return wording, answer, key


def _carry_tries(table: pd.DataFrame, total: str) -> pd.DataFrame:
    """With all tries shown, only an attempt's last row has a grade, and only its first an email.

    A dash in a later row means that the question was not tried again, so its answer stands.
    """
    cells = table.to_numpy(copy=True)
    ungraded = (table[total] == "").to_numpy()
    name = joined(table, having(table, "last name", "name") or [table.columns[0]]).to_numpy()
    for n in range(1, len(cells)):
        if ungraded[n - 1] and name[n] == name[n - 1]:
            unchanged = (cells[n] == "") | (cells[n] == "-")
            cells[n, unchanged] = cells[n - 1, unchanged]
    return pd.DataFrame(cells, table.index, table.columns, dtype=object)


def _is_shuffled(right: pd.Series) -> bool:
    """Moodle lists several ticks in the order in which each student saw them."""
    return right.map(_in_one_order).nunique() < right.nunique()


def _in_one_order(text: str) -> str:
    return "; ".join(sorted(part.strip() for part in text.split(";")))
