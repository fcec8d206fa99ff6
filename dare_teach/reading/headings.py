"""What a column's heading, or a row's name, says about it."""

import re
from collections.abc import Iterable
from functools import cache

import pandas as pd

WHO = (
    "(student|pupil|candidate|participant|person|worker|user|learner|examinee|respondent"
    "|annotator|rater|labell?er|coder|judge|performer|model)"
)
WHAT = "(item|question|task|problem|image|sentence|document)"
OTHER = (
    "class(room)?|section|group|period|cohort|year|level|school|teacher|tutor|instructor|course"
    "|campus|room|house|team|department|institution|gender|sex|age|birth|dob|country|language"
    "|ethnicity|phone|subject|category|topic|time(stamp)?|date|duration|start(ed)?|end|finish(ed)?"
    "|complet(ed|ion)|submi(tted|ssion)|modified|attempts?|state|status|comments?|feedback|notes?"
    "|remarks?|total|score|points?|pts|marks?|grade|percent(age)?|correct|result|rank|sum|average"
    "|possible|passed|seconds|minutes|confidence"
)
EXTRA = f"{WHO}|q|question|quiz|test|exam|final|raw|max|earned|letter|active|last|taken|spent|out"
# A heading is matched whole, as its lower-case letters without the words in FILLER.
FILLER = {"what", "is", "s", "you", "your", "please", "enter", "write", "select", "which", "are"}
FILLER |= {"in", "the", "of", "on", "at"}
ROLES = {
    "id": f"({WHO}|school|adresse)?e?mail(add?resse?)?|username|login|idnumber"
    f"|({WHO}|subject|zipgrade|external|custom|sis|roll|registration)(id|number|no|code)+",
    "bare id": "id|uid",
    "first name": f"{WHO}?((first|given|fore)name|first)|prénom|vorname",
    "last name": f"{WHO}?((last|family|sur)name|last)|nom|nachname|apellidos?",
    "name": f"{WHO}s?|{WHO}?(full)?names?|first(name)?(and)?(last|sur)name|nombre|nome|naam",
    "item id": f"{WHAT}(id|number|no)|qid|hitid",
    "item": f"{WHAT}(name)?",
    "answer": f"{WHO}?(answer|response|label|choice|prediction|pred|rating|vote|annotation)"
    "(mapping)?",
    "key": "(answer)?key|(correct|right|true|gold(en)?)(answer|label|option|response)s?|gold"
    "|(ground)?truth|solutions?",
    "version": "(key|test|exam|quiz)?(version|form|booklet)",
    "total": "(total|final|raw|earned)(score|points|pts|marks?)?|score|grade|points|marks?",
    "other": f"({EXTRA})*({OTHER})({OTHER}|{EXTRA}|name|id|number|no)*|row|index|no|number",
}
MOODLE_TOTAL = r"\D+/\d+[.,]\d+"  # Grade/12.00, in any language
QUESTION = r"\d|\?|( \S+){3}"  # found in a heading with a number, a question mark or four words

# The names of rows that are not people. Gold, with one capital, is a surname.
KEY_ROW = (
    r"\W*((answer.?|key )?key( ?\d+| [a-d])?|answers?|correct|solutions?|(ground.?)?truth"
    r"|(correct|right|true|gold(en)?).?(answer|label|option|response)s?|mark.?scheme"
    r"|(?-i:gold|GOLD))\W*"
)
SUMMARY = (
    r"((overall|group|class|grand|item) )?(averages?|mean|median|totals?|sum|(%|percent) correct):?"
    r"|(max(imum)? )?points( possible)?:?"
)
FOOTER = r"(exported|generated|printed|downloaded|source:|note:|#) .*|```.*"


@cache
def role(heading: str) -> str:
    """What a heading says that its column holds, or an empty text.

    Example:
        >>> [role(x) for x in ["What is your name?", "Grade/12.00", "Name the largest planet"]]
        ['name', 'total', '']
    """
    if re.fullmatch(rf"{MOODLE_TOTAL}|([^\W\d]+ )?\(?(/|max\.?) ?\d+\)?", heading):  # Summe /20
        return "total"
    if re.fullmatch(r"(Points|Feedback) - .*|Column \d+", heading):
        return "unnamed" if heading.startswith("Column") else "other"
    words = re.findall(r"[^\W\d_]+", heading.casefold())
    letters = "".join(word for word in words if word not in FILLER)
    if len(letters) > 40 or ("?" in heading and not {"you", "your"} & set(words) and words[1:]):
        return ""  # a question of the test
    found = next((name for name, form in ROLES.items() if re.fullmatch(form, letters)), "")
    if found not in ("total", "other") and re.search(r"\d", heading):
        return "other" if found == "key" else ""  # one of a series: Question 1, Rater 2
    return found


def having(headings: Iterable[str], *roles: str) -> list[str]:
    """The headings that have these roles, those of the first role first."""
    return sorted([x for x in headings if role(x) in roles], key=lambda x: roles.index(role(x)))


def stem(heading: str) -> str:
    """What the headings of a series have in common: Q1 and Q2 are both Q#."""
    return re.sub(r"\d+", "#", re.sub(r" \(\d+\)$", "", heading))


def matching(pattern: str, texts: Iterable[str]) -> list[str]:
    """The texts that match a pattern, whatever their case."""
    return list(filter(re.compile(pattern, re.IGNORECASE).fullmatch, texts))


def matches(column: pd.Series, pattern: str) -> pd.Series:
    """Whether each cell of a column matches a pattern."""
    return column.isin(matching(pattern, column.unique()))
