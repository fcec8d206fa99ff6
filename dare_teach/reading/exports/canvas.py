"""Canvas's Student Analysis of a quiz."""

import re
from itertools import pairwise

import pandas as pd

from dare_teach.reading.exports.groups import Described
from dare_teach.reading.headings import first_matching, without_count
from dare_teach.reading.plan import Plan, Question
from dare_teach.reading.table import as_points


def describe(table: pd.DataFrame) -> Described:
    pairs = [(x, after) for x, after in pairwise(table) if re.match(r"\d{3,}:( |$)", x)]
    questions = [Question(x, x, earned=y, points=_points_possible(y, table)) for x, y in pairs]
    if all(question.points is None for question in questions):
        questions = []
    if "ItemType" in table:  # New Quizzes
        pairs = [(x, after) for x, after in pairwise(table) if after.startswith("EarnedPoints")]
        questions = [Question(x, x, earned=after) for x, after in pairs]
    if not questions:
        return None
    ids = tuple(filter(None, [first_matching("id", table)]))  # not everybody has a sis_id
    pools = "ItemType" not in table  # a skipped question has 0 points, and an unshown one has none
    return table, Plan("canvas", tuple(questions), ids=ids, blanks=(), exact=True, pools=pools)


def _points_possible(heading: str, table: pd.DataFrame) -> float | None:
    """They head the column of points earned. pandas would rename a second "1" as "1.1"."""
    text = without_count(heading)
    original = text.rpartition(".")[0]
    if original in table and not (as_points(table[heading]) == as_points([text])).any():
        text = original
    points = float(as_points([text])[0])
    return points if points >= 0 else None
