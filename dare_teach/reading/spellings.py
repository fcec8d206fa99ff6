"""Which cells are blanks, and which are the same answer written in different ways."""

import re
from collections import defaultdict
from functools import cache

import pandas as pd

from dare_teach.options import TRUE_FALSE, spelling, ticks
from dare_teach.reading.exports import FROM_POINTS
from dare_teach.reading.settings import Account, Settings, flag, some

FROM_PROGRAMS = {"NA", "NaN", "nan", "<NA>", "#N/A", "NULL", "null"}
WORDS = FROM_PROGRAMS | {"N/A", "n/a", "BLANK", "blank", "absent", "Absent", "ABSENT"}
SYMBOLS = {"-", "--", "–", "—", ".", "?", "*", "_", "{}"}
CODE = re.compile(r"[A-Za-z]([ ,;]*[A-J])*|-?[\d.,;]+")  # letters or numbers, as options have
SEVERAL = re.compile(r"[,;|]|^[A-J]{2,}$|^\w \w")  # found in an answer that may be several ticks


def unify(answers: pd.DataFrame, settings: Settings, account: Account) -> pd.DataFrame:
    """Give each answer one spelling, and make each blank a missing value."""
    counts = answers["answer"].value_counts().to_dict()
    sure, unsure = _markers(settings, account, any_empty=bool(counts.get("")))
    usual, fixed = _usual_spellings(counts, account.layout), set[str]()
    if isinstance(settings.options, list):  # `Responses` will match the answers to them
        usual, fixed = {}, set(counts)
    elif account.key_source == FROM_POINTS:  # which tell "print" from "Print"
        usual, fixed = {}, set(answers["answer"][answers["person"].isna()])

    @cache  # most items have the same answers as others
    def meanings(texts: frozenset[str]) -> dict[str, str]:
        others = texts - unsure - sure or frozenset(counts) - unsure - sure
        blanks = (texts & sure) | _unlike_the_rest(texts & unsure, others)
        given = {text: usual.get(text, text) for text in texts - blanks}
        same = _same_answers(set(given.values()) - fixed)
        return {text: same.get(own, own) for text, own in given.items()}

    groups = answers.groupby(["item", "answer"], observed=True)
    pairs, seen = groups.size().index.tolist(), defaultdict(set)
    for item, text in pairs:
        seen[item].add(text)
    meaning = {item: meanings(frozenset(texts)) for item, texts in seen.items()}
    new = [meaning[item].get(text) for item, text in pairs]

    changes = {(text, own) for (_, text), own in zip(pairs, new, strict=True) if text}
    blanks = sorted(text for text, own in changes if own is None)
    for texts, what in [(blanks, "a blank"), (sorted(unsure.intersection(new)), "an answer")]:
        if texts:
            cure = flag("blank", "TEXT")
            account.notes.append(f"Read {some(texts)} as {what}. Name the blanks with {cure}.")
    if merged := sorted(f"{text!r} as {own!r}" for text, own in changes if own and own != text):
        account.notes.append(f"Read other spellings as one answer: {', '.join(merged[:3])}.")
    return answers.assign(answer=pd.Categorical(new)[groups.ngroup().to_numpy()])


def _markers(settings: Settings, account: Account, any_empty: bool) -> tuple[set[str], set[str]]:
    """The texts that stand for a blank, and those that may."""
    if settings.blank or account.key_source == FROM_POINTS:
        return {"", *settings.blank}, set()
    if account.layout == "moodle":
        return {"", "-"}, set()
    if isinstance(settings.options, list):
        return {"", *WORDS, *SYMBOLS} - set(map(str, settings.options)), set()
    return {""} if any_empty else FROM_PROGRAMS, WORDS | SYMBOLS  # R leaves no cell empty


def _unlike_the_rest(markers: frozenset[str], others: frozenset[str]) -> set[str]:
    """N/A may be an option among words, and "-" among symbols. Elsewhere they are blanks."""
    if not markers:
        return set()
    symbols = sum(not re.search(r"\w", text) for text in others)
    words = sum(not CODE.fullmatch(text) for text in others) - symbols
    return {x for x in markers if (symbols if x in SYMBOLS else words) < max(len(others) / 2, 1)}


def _usual_spellings(counts: dict[str, int], layout: str) -> dict[str, str]:
    """Map each text to the shortest and commonest one with the same `spelling`."""
    first, usual = dict[str, str](), {}
    for text in sorted(counts, key=lambda x: (len(x), len(x) == 1 and x.islower(), -counts[x], x)):
        genes = re.fullmatch(r"(([a-z])\2)+", text.casefold())  # Aa is not AA, nor is Co CO
        if not (genes or (layout in ("google-forms", "moodle") and len(text) == 2)):
            usual[text] = first.setdefault(spelling(text), re.sub(r"^(-?\d+)\.0+$", r"\1", text))
    return usual


def _same_answers(answers: set[str]) -> dict[str, str]:
    """Among one item's answers, T is True, and the order of several ticks does not count."""
    alone = set(map(spelling, answers))
    if alone <= TRUE_FALSE and alone & {"t", "f"}:
        return {text: text[0].upper() for text in answers}
    if not any(SEVERAL.search(text) for text in answers):
        return {}
    groups = defaultdict(list)
    for text in sorted(answers):  # commas part ticks only if someone ticked one of them alone
        groups[ticks(text, commas=not alone.isdisjoint(ticks(text, commas=True)))].append(text)
    sizes = {len(own) for own in groups}
    ordering = len(sizes) == 1 and max(sizes) > 2 and not any(";" in text for text in answers)
    if ordering or any(len(set(own)) < len(own) for own in groups):
        return {}  # the order is the point: ABC or BCA, "rises; falls" or "rises; rises"
    return {text: own[0] for ticked, own in groups.items() for text in own if len(ticked) > 1}
