"""Mechanical Turk's results of a batch: a row for each worker and task."""

import json
from collections import defaultdict
from itertools import compress

import pandas as pd

from dare_teach.reading.exports.groups import Described
from dare_teach.reading.headings import first_matching, matching
from dare_teach.reading.plan import Plan, Question
from dare_teach.reading.settings import ReadError
from dare_teach.reading.table import joined, matches, rows_where


def describe(table: pd.DataFrame) -> Described:
    task = first_matching("HITId", table)
    if not (task and matching(r"Answer\..+", table)):
        return None
    for packed in matching(r"Answer\.taskAnswers", table):
        fields = _unpacked(table[packed])
        table = table.drop(columns=packed).join(fields.drop(columns=table.columns, errors="ignore"))
    table = _join_boxes(table)
    questions = tuple(Question(x[7:], x, item=task) for x in matching(r"Answer\..+", table))
    status = joined(table, matching("AssignmentStatus", table))
    why = "rejected work, which --ignore AssignmentStatus would count"
    rejected = rows_where(matches(status, "Rejected"), why)
    return table, Plan("mturk", questions, long=True, rows_aside=rejected)


def _unpacked(column: pd.Series) -> pd.DataFrame:
    """A column for each field of answers such as [{"mood": {"sad": true, "glad": false}}]."""
    try:
        fields = pd.json_normalize([{**json.loads(text or "[{}]")[0]} for text in column])
    except ValueError, LookupError, TypeError:
        raise ReadError(f"{column.name!r} is not as Mechanical Turk wrote it.") from None
    fields = fields.astype(object).fillna("")
    texts = fields.map(lambda x: ";".join(sorted(map(str, x))) if isinstance(x, list) else str(x))
    return texts.astype(object).set_axis(column.index).add_prefix("Answer.")


def _join_boxes(table: pd.DataFrame) -> pd.DataFrame:
    """Make one column of true-or-false ones such as Answer.mood.sad and Answer.mood.glad."""
    boxes: dict[str, dict[str, str]] = defaultdict(dict)
    for heading in matching(r"Answer\..+\..+", table):
        if matches(table[heading], "true|false|").all():
            question, option = heading.rsplit(".", 1)
            if option == "on":  # Answer.sad.on
                question, option = "Answer.on", question.removeprefix("Answer.")
            boxes[question][heading] = option
    for question, options in boxes.items():
        cells = table[list(options)]
        ticked = cells.apply(matches, pattern="true")
        several = (ticked.sum(axis=1) > 1).any()
        if len(options) == 1 or (several and question == "Answer.on"):
            continue  # each box is a question of its own
        texts = [";".join(compress(options.values(), row)) for row in ticked.to_numpy()]
        answers = pd.Series(texts, table.index, object)
        if several:  # then to tick none is an answer too
            answers[(answers == "") & (cells != "").any(axis=1)] = "(none)"
        table = table.drop(columns=list(options)).assign(**{question: answers})
    return table
