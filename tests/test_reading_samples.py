"""One class, saved in many ways, always gives the same answers."""

import csv
from pathlib import Path

import pandas as pd
import pytest

from dare_teach.reading import ReadError, read, read_key, read_responses

SAMPLES = Path(__file__).parents[1] / "data" / "samples"
HEADER, *ROWS = csv.reader((SAMPLES / "clean.csv").read_text().splitlines())
ITEMS, NAMES, ANSWERS = HEADER[1:], [row[0] for row in ROWS], [row[1:] for row in ROWS]
KEY = "CDADBCCBDABB"
EMAILS = [f"student{n}@example.org" for n in range(1, 25)]
LETTERS, NUMBERS = ["ABCD"] * 12, ["1234"] * 12
WORDS = [["None", "One", "Two", "Three, or more"], ["Na", "K", "Ca", "Mg"]] + [
    [f"{colour} {n}" for colour in ["red", "green", "blue", "grey"]] for n in range(2, 12)
]


pytestmark = pytest.mark.filterwarnings("ignore::dare_teach.reading.ReadWarning")


def grid(responses):
    return responses.to_wide().fillna("").to_numpy().tolist()


def spelled(letters, options):
    return [x and own["ABCD".index(x)] for x, own in zip(letters, options, strict=True)]


CASES = {  # people, options, and whether the file gives the key
    "clean.csv": (NAMES, LETTERS, False),
    "no_names.txt": ([str(n) for n in range(1, 25)], NUMBERS, False),
    "r_write_table.txt": (NAMES, NUMBERS, False),
    "semicolons.csv": ([f"Élève {n}" for n in range(1, 25)], LETTERS, False),
    "title_rows.csv": (NAMES, LETTERS, False),
    "key_row.csv": (NAMES, LETTERS, True),
    "typed.csv": (NAMES, LETTERS, False),
    "pandas_floats.csv": ([str(n) for n in range(24)], NUMBERS, False),
    "extra_columns.csv": ([f"{n:05}" for n in range(1, 25)], LETTERS, False),
    "same_name.csv": ([*NAMES[:4], "Student 01 (2)", *NAMES[5:]], LETTERS, False),
    "markup_names.csv": (["=1+1", "<b>Bold</b>", "@home", "$x^$", *NAMES[4:]], LETTERS, False),
    "google_forms.csv": (EMAILS, WORDS, True),
    "moodle.csv": (EMAILS, WORDS, True),
    "zipgrade.csv": ([str(n) for n in range(1001, 1025)], LETTERS, True),
    "crowd_kit.csv": ([str(n) for n in range(24)], [["-2", "-1", "0", "1"]] * 12, False),
    "mturk.csv": ([f"W{n:03}" for n in range(24)], LETTERS, False),
    "repeated_rows.csv": (NAMES, LETTERS, False),
}


@pytest.mark.parametrize("name", CASES)
def test_sample_gives_every_answer(name):
    people, options, keyed = CASES[name]
    responses = read_responses(SAMPLES / name)
    assert responses.people == people
    assert grid(responses) == [spelled(row, options) for row in ANSWERS]
    key = dict(zip(responses.items, spelled(KEY, options), strict=True))
    assert responses.key == (key if keyed else {})


@pytest.mark.parametrize("name", [name for name in CASES if name.endswith(".csv")])
def test_frame_and_workbook_read_as_the_file_does(name, tmp_path):
    separator = ";" if name == "semicolons.csv" else ","
    frame = pd.read_csv(SAMPLES / name, sep=separator, dtype=str, keep_default_na=False)
    expected = read_responses(SAMPLES / name)
    sources = [frame]
    if name in ["google_forms.csv", "extra_columns.csv", "mturk.csv"]:
        frame.to_excel(tmp_path / "class.xlsx", index=False)
        sources.append(tmp_path / "class.xlsx")
    for responses in map(read_responses, sources):
        assert responses.to_frame().equals(expected.to_frame())
        assert responses.key == expected.key


def test_frame_with_numbers_and_an_index():
    frame = pd.read_csv(SAMPLES / "r_write_table.txt", sep=" ")
    for typed in [frame, frame.convert_dtypes(), frame.astype("category")]:
        responses = read_responses(typed)
        assert responses.people == NAMES
        assert grid(responses) == [spelled(row, NUMBERS) for row in ANSWERS]


def test_empty_person_and_item_stay():
    responses = read_responses(SAMPLES / "empty_person_and_item.csv")
    assert (responses.people[-1], responses.items[-2:]) == ("Absent", ["Q13", "Q14"])
    assert len(responses.answer) == 307
    assert responses.options[12] == ("A", "B", "C", "D")
    assert responses.counts()[12:].tolist() == [[0, 23, 0, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize(
    "name", ["extra_columns.csv", "google_forms.csv", "moodle.csv", "zipgrade.csv"]
)
def test_totals_and_columns_are_accounted_for(name):
    reading = read(SAMPLES / name)
    assert list(reading.totals.values()) == [
        sum(map(str.__eq__, row, KEY, strict=True)) for row in ANSWERS
    ]
    n_columns = len(pd.read_csv(SAMPLES / name).columns)
    assert len(reading.person_columns) + len(reading.set_aside) + 12 == n_columns


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("conflicting_rows.csv", "'Student 01' answers 'Q1'.*--keep first or --keep last"),
        ("scored.csv", "--binary marks or --binary choices"),
        ("moodle_retake.csv", "student1@example.org.*--keep first or --keep last"),
        ("zipgrade_versions.csv", "two versions"),
    ],
)
def test_ambiguous_sample_is_refused(name, message):
    with pytest.raises(ReadError, match=message):
        read(SAMPLES / name)


@pytest.mark.parametrize(
    ("name", "who", "item", "first", "last"),
    [
        ("conflicting_rows.csv", "Student 01", "Q1", "C", "D"),
        ("moodle_retake.csv", EMAILS[0], "Q3", "grey 2", "red 2"),
    ],
)
def test_keep_chooses_the_attempt(name, who, item, first, last):
    for keep, answer in [("first", first), ("last", last)]:
        reading = read(SAMPLES / name, keep=keep)
        assert reading.responses.to_wide().loc[who, item] == answer
        assert len(reading.responses.people) == 24
        assert any(who in note for note in reading.notes)
    both = read_responses(SAMPLES / name, keep="all").to_wide()
    assert both.loc[[who, f"{who} (2)"], item].tolist() == [first, last]


def test_marks_come_with_their_key():
    marks = read_responses(SAMPLES / "scored.csv", binary="marks")
    choices = read_responses(SAMPLES / "scored.csv", binary="choices")
    expected = [[str(int(x == y)) for x, y in zip(row, KEY, strict=True)] for row in ANSWERS]
    assert grid(marks) == grid(choices) == expected
    assert (marks.key, choices.key) == (dict.fromkeys(ITEMS, "1"), {})


def test_key_file():
    assert read_key(SAMPLES / "key.csv") == dict(zip(ITEMS, KEY, strict=True))
