"""Fill in the templates. The pages are plain HTML and CSS, and Jinja escapes the users' text."""

from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from dare_teach.command import classical
from dare_teach.command.checking import SURE
from dare_teach.command.grading import Grades, Paper
from dare_teach.command.report import cards, phrases, ratings, words
from dare_teach.command.report.slips import slips

# The most that a report shows, so that it opens quickly. The CSV files hold everything.
MOST_DECISIONS, MOST_ITEMS, MOST_ROWS, MOST_BARS = 25, 200, 1000, 41
MOST_FOR_SLIPS = 250_000  # answers. Beyond this, a browser would struggle to print them
EACH_END = 100  # people, from the top and from the bottom of a list longer than MOST_ROWS


def html_files(grades: Grades, source: Path) -> dict[str, bytes]:
    """The content of the report, and for a test of the slips, by file name."""
    if source.is_absolute():  # the report may be passed on, and the rest is of no use to others
        source = Path(source.parent.name, source.name)
    templates = Environment(
        loader=PackageLoader("dare_teach.command", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for phrase in ["count", "people", "number", "signed", "chance", "first_few"]:
        templates.filters[phrase] = getattr(phrases, phrase)
    templates.tests["missing"] = pd.isna

    def fill(template: str, values: dict[str, Any]) -> bytes:
        page = templates.get_template(template).render(
            values, grades=grades, words=words, source=source, today=date.today(), sure=SURE
        )
        return page.encode(errors="replace")  # a file's name need not be valid text

    if grades.is_labelling:
        return {"report.html": fill("labels.html", labelling_report(grades))}
    files = {}
    if len(grades.reading.responses.answer) <= MOST_FOR_SLIPS:
        files["slips.html"] = fill("slips.html", {"slips": slips(grades)})
    files["report.html"] = fill("test.html", exam_report(grades) | {"has_slips": bool(files)})
    return files


def exam_report(grades: Grades) -> dict[str, Any]:
    """The values that ``test.html`` shows."""
    doubts_first = grades.doubts.index[: MOST_ITEMS // 2].append(grades.key.index).unique()
    shown = grades.key.index[grades.key.index.isin(doubts_first[:MOST_ITEMS])]
    items = cards.item_cards(grades, shown)
    shifted = [line for paper in grades.papers for line in cards.shifted_lines(paper)]
    # Under a shifted key, the doubts about single items are beside the point.
    decisions = [] if shifted else [items[item] for item in grades.doubts.index[:MOST_DECISIONS]]

    scores = grades.scores
    by_ability = grades.is_sparse and not grades.has_pools  # the percentages then mean little
    order = ["ability"] if by_ability else ["percent", "ability"]
    ranked = scores.sort_values(order, ascending=False)
    if len(ranked) > MOST_ROWS:
        ranked = pd.concat([ranked.head(EACH_END), ranked.dropna(subset="ability").tail(EACH_END)])

    in_percent = scores["out_of"].nunique() > 1  # the versions' totals differ
    marks, top = scores["points"], scores["out_of"].max()
    if in_percent:
        marks, top = scores["percent"], 100
    elif by_ability:
        top = marks.max()

    reliability, reliability_word = None, "Unknown"
    if not (grades.too_little or any(words.misfit_cautions(grades))):
        reliability = ratings.reliability(grades.fits.final)
        reliability_word = ratings.word_for(reliability, ratings.RELIABILITY)
    return {
        "decisions": decisions,
        "shifted": shifted,
        "key_heading": cards.KEY_HEADING,
        "items": list(items.values()),
        "rows": person_rows(grades, ranked),
        "in_percent": in_percent,
        "weighted": (grades.key["points"] != 1).any(),
        "histogram": histogram(marks.dropna().to_numpy(int), int(top)),
        "reliability": reliability,
        "reliability_word": reliability_word,
        "classical": [classical_row(paper, grades) for paper in grades.papers],
        "small_class": scores["ability"].count() < ratings.SMALL_CLASS,
    }


def labelling_report(grades: Grades) -> dict[str, Any]:
    """The values that ``labels.html`` shows."""
    responses, key = grades.reading.responses, grades.key
    labels, counts = responses.option_labels(), responses.counts()
    review = grades.doubts.head(MOST_ROWS).reset_index().to_dict("records")
    for row in review:
        j = key.index.get_loc(row["item"])
        votes = dict(zip(labels[j], counts[j].tolist(), strict=True))
        row["votes"], row["rival_votes"] = votes[row["scored"]], votes.get(row["rival"], 0)

    scores = grades.scores.assign(noted=(grades.notes != "").any(axis=1))
    ranked = scores.query("answered > 0").sort_values(["noted", "answered"], ascending=False)
    return {
        "review": review,
        "label_counts": key["scored"].value_counts().head(cards.MOST_OPTIONS),
        "rows": person_rows(grades, ranked.head(MOST_ROWS)),
        "n_workers": len(ranked),
        "n_weak": (grades.notes[["at chance", "biased"]] != "").any(axis=1).sum(),
    }


def person_rows(grades: Grades, scores: pd.DataFrame) -> list[dict[str, Any]]:
    """These rows of the scores, each with the person's name, version, notes and file total."""
    reading = grades.reading
    notes = grades.notes.loc[scores.index].to_dict("index")
    rows = scores.reset_index().to_dict("records")
    for row in rows:
        person = row["person"]
        row["name"] = reading.names.get(person)
        row["version"] = reading.versions.get(person)
        row["total_in_file"] = reading.totals.get(person)
        row["notes"] = {kind: note for kind, note in notes[person].items() if note}
    return rows


def classical_row(paper: Paper, grades: Grades) -> dict[str, Any] | None:
    """The figures that teachers know, for one version, if they can be had."""
    if paper.marks is None or not paper.has_classical_figures or grades.too_little:
        return None
    key = grades.key.loc[paper.marks.columns].dropna(subset="scored")
    marks = paper.marks[key.index].to_numpy()
    if np.isnan(classical.alpha(marks)):
        return None
    return {
        "version": paper.version.name,
        "name": "KR-20" if key["points"].nunique() == 1 else "Cronbach’s alpha",
        "alpha": classical.alpha(marks),
        "standard_error": classical.standard_error(marks),
    }


def histogram(scores: np.ndarray, top: int) -> list[dict[str, Any]]:
    """Each bar's lowest and highest score, its people, and which labels there is room for."""
    width = top // MOST_BARS + 1
    heights = np.bincount(scores // width, minlength=top // width + 1).tolist()
    tallest = max(heights)
    room_for_counts = tallest < (100 if len(heights) <= 25 else 10)
    tick_every = 5 if top < 1000 else 10
    if len(heights) <= 13:
        tick_every = 1

    bars = []
    for k, n in enumerate(heights):
        low, high = k * width, min((k + 1) * width - 1, top)
        bar = {"low": low, "high": high, "people": n, "height": n / tallest}
        bar["shows_count"] = n == tallest or (n > 0 and room_for_counts)
        bar["shows_score"] = k % tick_every == 0
        bars.append(bar)
    return bars
