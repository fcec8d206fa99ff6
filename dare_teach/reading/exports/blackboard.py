"""Blackboard's test results, downloaded "by user" (wide) or "by question and user" (long)."""

import html
import re
from dataclasses import replace

import pandas as pd

from dare_teach.reading.exports.groups import Described, by_number, numbered_questions
from dare_teach.reading.plan import Plan, Question

# Tags such as <sup> and <img> stay, since they may be all that tells two answers apart.
LAYOUT_TAGS = re.compile(r"</?(p|div|span|br|font|strong|em|b|i)(\s[^<>]*)?/?>")


def describe(table: pd.DataFrame) -> Described:
    long = {"Question", "Answer", "Auto Score"} <= set(table)
    if long:
        worth = "Possible Points" if "Possible Points" in table else ""
        found = [Question("", "Answer", item="Question", earned="Auto Score", worth=worth)]
    else:
        pattern = {"answer": "Answer #", "earned": "Auto Score #", "worth": "Possible Points #"}
        found = list(numbered_questions(table, **pattern))
    if not any(question.earned for question in found):
        return None

    wordings = by_number(table, "Question #")
    for heading in [*wordings.values(), *(q.answer for q in found), *["Question"] * long]:
        table[heading] = table[heading].map(_plain_text).astype(object)
    for question in found:
        manual = question.earned.replace("Auto", "Manual")
        if manual in table:
            table[question.earned] = table[manual].mask(table[manual] == "", table[question.earned])
    if any(len(set(table[heading]) - {""}) > 1 for heading in wordings.values()):
        # The questions came in a random order, or from a pool, so their wording names them.
        found = [replace(q, name="", item=wordings[int(q.name[1:])]) for q in found]
    plan = Plan("blackboard", tuple(found), long, blanks=("<Unanswered>",), exact=True)
    return table, replace(plan, pools=bool(found[0].item))


def _plain_text(text: str) -> str:
    return " ".join(html.unescape(LAYOUT_TAGS.sub(" ", text)).split())
