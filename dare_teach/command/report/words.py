"""The sentences that the terminal and the pages share."""

from collections import Counter
from collections.abc import Iterator

from dare_teach.command.grading import Grades, Paper
from dare_teach.command.marking import shown_in
from dare_teach.command.notes import describe_shift
from dare_teach.command.report.phrases import chance, count, first_few, people
from dare_teach.engines.diagnostics import remedy
from dare_teach.reading import Reading

MOST_DOUBTS = 5  # on the terminal
# What to say of the people who have each kind of note.
ABOUT_NOTES = {
    "not evidence": "Scored as usual, but not used to judge the key (the notes say why)",
    "shifted": "Answers that seem to be on the wrong lines (look at the sheets)",
    "many blanks": "A quarter or more left blank, which lowers a score but not an ability",
    "no answers": "No answers, so no score",
}


def what_was_read(reading: Reading) -> Iterator[str]:
    """The facts that let a user see at once whether the file was understood."""
    responses = reading.responses.as_chosen or reading.responses
    items, n_answers = responses.items, len(responses.answer)
    sizes = [people(len(responses.people)), count(len(items), "item"), count(n_answers, "answer")]
    if not reading.versions:
        shown = shown_in(reading, responses)
        asked = len(responses.people) * len(items) if shown is None else int(shown.sum())
        sizes.append(count(asked - n_answers, "blank"))
    encoding = f", encoding: {reading.encoding}" if reading.encoding else ""
    yield f"{', '.join(sizes)} (layout: {reading.layout}{encoding})"
    yield f"People: identified by {first_few(reading.person_columns) or 'row number'}"
    yield f"Items: {items[0]} ... {items[-1]}" if len(items) > 1 else f"Items: {items[0]}"
    if len(set(responses.options)) == 1:
        yield f"Options: {first_few(responses.options[0], 12)}"
    else:
        fewest, most = responses.n_options.min(), responses.n_options.max()
        span = f"{fewest} to {most}" if most > fewest else f"{most}"
        yield f"Options: {span} an item, differing by item"
    yield from about_plan(reading)
    yield from about_key(reading)
    for why in dict.fromkeys(reading.set_aside.values()):
        columns = [column for column, reason in reading.set_aside.items() if reason == why]
        yield f"Set aside ({why}): {first_few(columns, most=None)}"
    yield from reading.notes


def about_plan(reading: Reading) -> Iterator[str]:
    """The parts of the reader's plan that the names of people and items do not show."""
    questions = reading.plan.questions
    answer_columns = [question.answer for question in questions]
    if answer_columns[0] not in reading.responses.items:
        yield f"Answers: under {first_few(answer_columns, 3)}"
    if blanks := sorted({text for question in questions for text in question.blanks}):
        yield f"Blanks: empty cells, and {first_few(blanks, most=None)}"
    if reading.versions:
        sizes = Counter(filter(None, reading.versions.values()))
        versions = [f"{name} ({people(n)})" for name, n in sorted(sizes.items())]
        yield f"Versions: {first_few(versions, most=None)}"


def about_key(reading: Reading) -> Iterator[str]:
    """Where the key came from, and each decision that it holds."""
    responses = reading.responses
    if not responses.key:
        yield "Key: none given, so the answers will be inferred"
    else:
        share = f"{len(responses.key):,} of {count(len(responses.items), 'item')}"
        yield f"Key: from {reading.key_source}, for {share}"
    several = [
        f"{item} ({' or '.join(answers)})"
        for item, answers in responses.accepted.items()
        if len(answers) > 1
    ]
    weighted = [f"{item} ({worth:g})" for item, worth in reading.points.items() if worth != 1]
    confirmed = [item for item in responses.key if item in reading.confirmed]
    for what, items in [
        ("Several answers are accepted", several),
        ("Not worth one point", weighted),
        ("Confirmed by you", confirmed),
    ]:
        if items:
            yield f"{what}: {first_few(items, most=None)}"


def what_was_found(grades: Grades) -> Iterator[str]:
    """The report in a few lines."""
    yield headline(grades)
    yield from cautions(grades)
    if not grades.bad_key:
        yield from first_doubts(grades)
    yield from about_workers(grades) if grades.is_labelling else about_scores(grades)


def first_doubts(grades: Grades) -> Iterator[str]:
    for item, row in grades.doubts.head(MOST_DOUBTS).iterrows():
        scored, rival, odds = row["scored"], row["rival"], chance(row["rival_chance"])
        if isinstance(row["unchosen"], str):
            yield f"  {item}: the key says {row['unchosen']}, which nobody chose"
        elif row["suspect"]:
            yield f"  {item}: the key says {scored}, but {rival} is likelier ({odds})"
        else:
            yield f"  {item}: {scored} ({chance(row['scored_chance'])}) or {rival} ({odds})"
    if len(grades.doubts) > MOST_DOUBTS:
        yield f"  and {len(grades.doubts) - MOST_DOUBTS:,} more, marked in key.csv"


def headline(grades: Grades) -> str:
    """The one thing to know."""
    misfits = [paper.misfits for paper in grades.papers]
    if grades.bad_key:
        return "This key does not fit these answers."
    if any(found.other_version for found in misfits):
        return "Some people seem to have sat another version."
    if any(found.ratings for found in misfits):
        return "These answers look like a survey, not a test."
    if any(found.no_ability for found in misfits):
        return "These answers show no sign of ability."

    doubts = grades.doubts
    if grades.is_labelling:
        labelled = count(grades.key["scored"].count(), "item")
        return f"{labelled} labelled, and {len(doubts) or 'none':} to review."
    suspects = int((doubts["suspect"] | doubts["unchosen"].notna()).sum())
    if suspects:
        more = f" Also in doubt: {len(doubts) - suspects:,}." if len(doubts) > suspects else ""
        return f"{count(suspects, 'answer')} in the key may be wrong.{more}"
    if len(doubts):
        return f"The right answer is in doubt for {count(len(doubts), 'item')}."
    if grades.reading.holds_marks:
        return "The file holds marks, so there is no key to check."
    if grades.too_little:
        return "There is too little data to check the answers."
    return "No answer stands out as doubtful."


def cautions(grades: Grades) -> Iterator[str]:
    """Reasons not to lean on the results."""
    yield from misfit_cautions(grades)
    if grades.too_little:
        yield (
            "Too little data: with so few people or items, abilities and any inferred answers "
            "are little more than guesses."
        )
    worse = grades.fits.worse
    if worse.attrs["problems"]:
        flag, value = remedy(worse.attrs["more_draws"], worse["posterior"].sizes["chain"])
        yield (
            "The fit has not converged, so treat abilities and chances as rough. To improve on "
            f"it, grade again with --{flag} {value}."
        )


def misfit_cautions(grades: Grades) -> Iterator[str]:
    """Reasons to think that the marks themselves are wrong."""
    for paper in grades.papers:
        where = f"Version {paper.version.name}: " if paper.version.name else ""
        for sentence in about_misfits(paper, grades):
            yield where + sentence


def about_misfits(paper: Paper, grades: Grades) -> Iterator[str]:
    found, responses = paper.misfits, paper.version.responses
    if found.key_shift:
        shift = describe_shift(found.key_shift, responses.items)
        yield f"The key seems to be shifted. {shift} Look there for a missing or an extra line."
    elif found.bad_key:
        yield (
            "Much of the key is not what people chose. Check that it is the key of this test and "
            "this version, in the same order. Grade with no key to see what the answers point to."
        )
    if found.other_version:
        group = grades.names.loc[[responses.people[i] for i in found.other_version]]
        yield (
            f"{people(len(group))} agree with each other and not with the rest: "
            f"{first_few(group)}. If there were two versions, each needs its own key."
        )
    if found.ratings:
        yield (
            "The options seem to be points on a scale. A survey has no right answers, so a key, "
            "scores and abilities mean nothing for it."
        )
    if found.no_ability:
        yield (
            "Nobody seems to know more than anybody else. The answers may be random, or opinions, "
            "or the test may be too hard for this group. Do not rely on the abilities, and check "
            "the whole key yourself."
        )


def about_scores(grades: Grades) -> Iterator[str]:
    """What to know before handing the scores out."""
    scores, reading = grades.scores, grades.reading
    if len(grades.inferred):
        inferred = count(len(grades.inferred), "answer")
        yield f"Scores are provisional: they rest on {inferred} inferred from what people chose."
        if reading.responses.key:
            yield (
                f"Not in the key, and so inferred: {first_few(grades.inferred)}. "
                "To drop an item, give it 0 points."
            )
    elif not reading.holds_marks:
        yield "Scores follow the given key."
    if "correct_if_changed" in scores and not grades.bad_key:
        changes = count((scores["correct_if_changed"] != scores["correct"]).sum(), "score")
        yield f"Changing the key as suggested would move {changes}: see scores.csv."
    gap = (scores.index.map(reading.totals).astype(float) - scores["points"]).abs()
    if len(differ := grades.names[gap > 0.005]):
        yield (
            f"The file's own totals differ for {people(len(differ))} ({first_few(differ, 3)}). "
            "The file may use another key or other points, or count other questions."
        )
    if grades.has_pools:
        yield (
            "People were shown different items, and each is marked out of their own. Abilities "
            "allow for how hard those were, and scores do not."
        )
    elif grades.is_sparse:
        yield "Most people answered under half of the items: compare abilities, not scores."
    for kind, meaning in ABOUT_NOTES.items():
        if len(noted := grades.names[grades.notes[kind] != ""]):
            yield f"{meaning}: {first_few(noted)}."
    yield from about_empty_items(grades)


def about_workers(grades: Grades) -> Iterator[str]:
    """Whose labels say little."""
    answered = grades.scores["answered"]
    kinds = {
        "at chance": "at or near chance",
        "biased": "biased",
        "not evidence": "partly left out",
    }
    for kind, words in kinds.items():
        noted = answered[grades.notes[kind] != ""].sort_values(ascending=False)
        if len(noted):
            are = "is" if len(noted) == 1 else "are"
            share = chance(noted.sum() / answered.sum())
            yield (
                f"{count(len(noted), 'worker')} {are} {words}, and gave {share} of all answers: "
                f"{first_few(grades.names[noted.index])}."
            )
    if (grades.notes[list(kinds)] == "").all(axis=None):
        yield "No worker stands out as at chance or biased."
    yield from about_empty_items(grades)


def about_empty_items(grades: Grades) -> Iterator[str]:
    if len(empty := grades.items.index[grades.items["answered"] == 0]):
        yield f"Nobody answered: {first_few(empty)}."
