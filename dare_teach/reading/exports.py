"""Where Google Forms, Moodle, ZipGrade and Mechanical Turk keep their answers and key."""

import json
import re
from collections import defaultdict
from itertools import compress

import numpy as np
import pandas as pd

from dare_teach.options import spelling
from dare_teach.reading.headings import MOODLE_TOTAL, matches, matching, stem
from dare_teach.reading.settings import Account, ReadError, flag, some
from dare_teach.reading.table import distinct, without

SIGNS = {  # an export has a heading that matches each of its patterns
    "mturk": [r"HITId", r"Answer\..+"],
    "zipgrade": [r"(Pri ?)?Key ?\d+|Quiz ?Name", r"Stu ?\d+"],
    "moodle": [rf"Right answer \d+|{MOODLE_TOTAL}", r"[^\d/]+ \d+"],
    "google-forms": [r".+ \[Score\]"],
}
FROM_POINTS = "the [Score] columns"

# The questions, as columns that hold their right answers; and other columns, with their reasons.
type Found = tuple[pd.DataFrame, dict[str, str]]


def numbered_questions(table: pd.DataFrame, account: Account) -> Found:
    """ZipGrade has Stu1 and PriKey1. Moodle has Response 1 and Right answer 1."""
    answers = matching(r"(Stu|Response) ?\d+", table)
    keys = matching(r"((Pri ?)?Key|Right answer) ?\d+", table)
    if not answers and not keys:
        answers, keys = _translated(table)
    by_number = {re.sub(r"\D", "", x): x for x in keys}
    pairs = {x: by_number.get(re.sub(r"\D", "", x)) for x in answers}
    key = pd.DataFrame({x: table.get(own, "") for x, own in pairs.items()}, table.index)
    why = dict.fromkeys(keys, "it holds the key")
    unmarked = [x for x, own in distinct(key).items() if pairs[x] and own <= {"-"}]
    if len(unmarked) < len(keys):  # Moodle's essays, and the unused lines of a bubble sheet
        why |= dict.fromkeys(unmarked, "it has no right answer")
        key = key.drop(columns=unmarked)
    if keys and not account.key_source:
        account.key_source = f"the columns such as {keys[0]!r}"
    return key.drop_duplicates(), why


def _translated(table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """In any language, Moodle's order is question (if any), response, right answer (if any)."""
    series = defaultdict(list)
    for heading in matching(r"[^\d/]+ \d+", table):
        series[stem(heading)].append(heading)
    longest = max(map(len, series.values()), default=0)
    before, last = [[], [], *(own for own in series.values() if len(own) == longest)][-2:]
    texts = [set(table[own].to_numpy().flat) - {"", "-"} for own in (before, last)]
    return (before, last) if texts[0] & texts[1] else (last, [])


def scored_questions(table: pd.DataFrame, account: Account) -> Found:
    """Google Forms follows a question with "question [Score]" and "question [Feedback]".

    Where several answers earned full points, they become one answer in ``table``.
    """
    key, why = {}, {}
    for heading in matching(r".+ \[[^][]+\]( \(\d+\))?", table):
        question = re.sub(r" \[[^][]+\](?=( \(\d+\))?$)", "", heading)
        earned, possible = points(table[heading]) if question in table else np.zeros((2, 1))
        if question in table or re.search(r"\[(score|feedback)\]", heading, re.IGNORECASE):
            why[heading] = "it holds points or feedback"
        if (possible > 0).any():
            full = pd.Series((earned >= possible) & (possible > 0), table.index)
            share = full.groupby(table[question]).mean()
            right = [x for x in table[question].value_counts().index if x and share[x] > 0.5]
            if len(right) > 1:
                account.notes.append(f"In {question!r}, {some(right)} all earn full points.")
                table[question] = table[question].mask(table[question].isin(right), right[0])
            key[question] = right[:1] or [""]
    if key and not account.key_source:
        account.key_source = FROM_POINTS
    return pd.DataFrame(key), why


def points(column: pd.Series) -> np.ndarray:
    """Points earned and points possible in each row, from cells such as 8, "8,5" or "1.00 / 2"."""
    code, texts = pd.factorize(column)
    pairs = [spelling(text).replace(",", ".").partition("/")[::2] for text in texts]
    numbers = pd.to_numeric(np.array(pairs, object).ravel(), errors="coerce")
    return numbers.astype(float).reshape(-1, 2)[code].T


def turk_questions(table: pd.DataFrame, account: Account) -> pd.DataFrame:
    """Mechanical Turk's results without rejected work, and with one column for each question."""
    for status in matching("AssignmentStatus", table):
        why = f"rejected work. To count it, use {flag('ignore', status)}"
        table = without(table, matches(table[status], "Rejected"), why, account)
    for packed in matching(r"Answer\.taskAnswers", table):
        table = table.drop(columns=packed).join(_unpacked(table[packed]))
    boxes: dict[str, dict[str, str]] = defaultdict(dict)  # Answer.mood.sad, or Answer.sad.on
    for heading in matching(r"Answer\..+\..+", table):
        if matches(table[heading], "true|false|").all():
            question, option = heading.rsplit(".", 1)
            if option == "on":
                question, option = "Answer.on", question.removeprefix("Answer.")
            boxes[question][heading] = option
    for question, options in boxes.items():
        ticked = np.column_stack([matches(table[x], "true") for x in options])
        several = (ticked.sum(axis=1) > 1).any()  # then to tick none is an answer too
        if len(options) > 1 and not (several and question == "Answer.on"):
            none = np.where(table[list(options)].astype(bool).any(axis=1) & several, "(none)", "")
            texts = [";".join(compress(options.values(), row)) for row in ticked]
            table = table.drop(columns=list(options))
            table[question] = pd.Series(
                np.where(ticked.any(axis=1), texts, none), table.index, object
            )
    return table


def _unpacked(column: pd.Series) -> pd.DataFrame:
    """A column for each field of answers such as [{"mood": {"sad": true, "glad": false}}]."""
    try:
        fields = pd.json_normalize([{**json.loads(text or "[{}]")[0]} for text in column])
    except (ValueError, LookupError, TypeError):
        raise ReadError(f"{column.name!r} is not as Mechanical Turk wrote it.") from None
    fields = fields.astype(object).fillna("")
    texts = fields.map(lambda x: ";".join(sorted(map(str, x))) if isinstance(x, list) else str(x))
    return texts.astype(object).set_axis(column.index).add_prefix("Answer.")
