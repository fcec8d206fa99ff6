"""From the cells that hold answers to `Responses`: repeats, marks and the key."""

import re

import numpy as np
import pandas as pd

from dare_teach.options import check_size
from dare_teach.reading.settings import Account, ReadError, Settings, flag, some
from dare_teach.reading.spellings import unify
from dare_teach.reading.table import numbered
from dare_teach.responses import Responses

MARKS = dict.fromkeys(["correct", "right", "✓", "✔"], "1")
MARKS |= dict.fromkeys(["incorrect", "wrong", "✗", "✘"], "0")


def unroll(
    cells: np.ndarray, person: np.ndarray, task: np.ndarray, questions: list[str]
) -> pd.DataFrame:
    """A row for each cell, with categorical ``person``, ``item`` and ``answer``.

    Each row of ``cells`` is one person's answers to one task's questions. A wide table has one
    task, and most long ones have one question. A row with no person gives right answers.
    """
    (who, people), (what, tasks) = pd.factorize(person), pd.factorize(task)
    items = numbered(f"{name} {question}".strip() for name in tasks for question in questions)
    item = what[:, None] * len(questions) + np.arange(len(questions))
    columns = {
        "person": (who.repeat(len(questions)), people),
        "item": (item.ravel(), items),
        "answer": pd.factorize(cells.ravel()),
    }
    return pd.DataFrame({name: pd.Categorical.from_codes(*own) for name, own in columns.items()})


def check_choices(answers: pd.DataFrame, account: Account) -> None:
    """Raise a plain ValueError if the answers are too various to be choices."""
    given = answers[answers["answer"] != ""]
    sizes = given.drop_duplicates(["item", "answer"])["item"].value_counts()
    check_size(len(sizes), max(sizes, default=0))
    if account.is_long and len(given) > 15 * len(sizes) and sizes.sum() > 0.9 * len(given):
        raise ValueError(
            f"Nearly everyone gave a different answer: {some(given['answer'].head(3))}. Check that "
            f"the answers are choices, or name another column with {flag('answer', 'COLUMN')}."
        )


def to_responses(answers: pd.DataFrame, settings: Settings, account: Account) -> Responses:
    """Settle the spellings, the key and the repeats."""
    answers = unify(answers, settings, account).dropna(subset="answer")
    key, answers = _key(answers[answers["person"].isna()]), answers.dropna(subset="person")
    if answers.empty:
        raise ReadError("The table holds no answers: every cell of every item is blank.")
    options = settings.options
    if account.is_long:
        answers = _without_repeats(answers, settings, account)
    elif not (key or settings.binary or options) and _could_be_marks(answers):
        raise ReadError(
            "The table holds only 0 and 1, or points. Are they marks (1 is right, 0 is wrong), or "
            f"the options that people chose? Say which with {flag('binary', 'marks', 'choices')}."
        )
    if settings.binary == "marks":
        answers, options = _as_marks(answers), ["0", "1"]
        key, account.key_source = dict.fromkeys(answers["item"].cat.categories, "1"), "the marks"
    if not key:
        account.key_source = ""
    person, item, answer = (answers[name].array for name in ["person", "item", "answer"])
    names = person.categories.tolist(), item.categories.tolist(), answer.categories.tolist()
    responses = Responses.from_codes(*names, person.codes, item.codes, answer.codes, options)
    return responses.with_key(key) if key else responses


def _key(cells: pd.DataFrame) -> dict[str, str]:
    cells = cells.drop_duplicates(["item", "answer"])
    if cells.duplicated("item").any():
        name = cells["item"].mode()[0]
        right = some(sorted(cells["answer"][cells["item"] == name]))
        raise ReadError(
            f"The key of {name!r} differs between rows ({right}), so the file holds two versions "
            "of the test, or more. Grade each version from its own file, or leave out the "
            f"questions that vary with {flag('ignore', 'COLUMN')}."
        )
    return dict(zip(cells["item"].tolist(), cells["answer"].tolist(), strict=True))


def _without_repeats(answers: pd.DataFrame, settings: Settings, account: Account) -> pd.DataFrame:
    cell, keep = ["person", "item"], settings.keep or "first"
    repeat = answers.duplicated(cell, keep="last" if keep == "last" else "first")
    if not repeat.any():
        return answers
    if keep == "all":
        attempt = answers.groupby(cell, observed=True).cumcount()[repeat] + 1
        later = answers["person"][repeat].astype(str) + " (" + attempt.astype(str) + ")"
        account.notes.append(f"Later attempts count as people: {some(later.unique())}.")
        person = answers["person"].cat.add_categories(later.unique())
        return answers.assign(person=person.mask(repeat, later))
    if not settings.keep and (differs := repeat & ~answers.duplicated()).any():
        who, what, _ = answers[differs].iloc[0]
        own = answers["answer"][(answers["person"] == who) & (answers["item"] == what)]
        raise ReadError(
            f"{who!r} answers {what!r} in different ways: {some(own)}. "
            f"Choose which row counts with {flag('keep', 'first', 'last', 'all')}."
        )
    who, what, _ = answers[repeat].iloc[0]
    account.notes.append(
        f"Set aside repeated answers ({repeat.sum():,}), and kept the {keep} of each. "
        f"For example, {who!r} answers {what!r} more than once."
    )
    return answers[~repeat]


def _points(answers: pd.DataFrame) -> pd.Series:
    texts = [MARKS.get(x.casefold(), x.replace(",", ".")) for x in answers["answer"].cat.categories]
    numbers = pd.to_numeric(texts, errors="coerce")
    return pd.Series(numbers[answers["answer"].cat.codes], answers.index)


def _could_be_marks(answers: pd.DataFrame) -> bool:
    if all(re.search(r"/ ?\d+[.,]\d+$", x) for x in answers["item"].cat.categories):  # Q. 1 /2.00
        return True
    points = _points(answers)
    if points.isna().any() or points.min() < 0:
        return False
    levels = points[points > 0].groupby(answers["item"], observed=True).nunique()
    return points.max() <= 1 or (points.min() == 0 and levels.max() == 1)


def _as_marks(answers: pd.DataFrame) -> pd.DataFrame:
    """An answer is right if it has the most points that anyone has for that item."""
    points = _points(answers)
    if points.isna().any():
        text = answers["answer"][points.isna().idxmax()]
        raise ReadError(f"Marks are numbers, but the table has {text!r}. Leave out --binary.")
    most = points.groupby(answers["item"], observed=True).transform("max")
    right = (points > 0) & (points == most)
    return answers.assign(answer=pd.Categorical.from_codes(right.astype(int), ["0", "1"]))
