"""The command from end to end, on the sample files."""

import dataclasses
import io
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import dare_teach as dt
from dare_teach import Responses
from dare_teach.command import cli, grading, report, saving
from dare_teach.reading import Settings, read

SAMPLES = Path(__file__).parents[1] / "data" / "samples"
QUIZ, KEY = SAMPLES / "biology_quiz.csv", SAMPLES / "biology_key.csv"
SLIP = "15. Which organ makes bile?"


@pytest.fixture
def grade(tmp_path, capsys, monkeypatch):
    """Run the command in an empty folder, with a short fit, and return all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert cli.main(["grade", "--out", "out", "--draws", "100", *map(str, arguments)]) == status
        printed = capsys.readouterr()
        # A first run says that it is compiling, and on a slow computer shows a progress bar.
        lines = [line.strip() for line in printed.err.splitlines()]
        messages = [x for x in lines if x and not x.startswith(("Compiling", "Sampling"))]
        assert len(messages) == (status != 0)
        return printed.out + printed.err

    return run


def table(name):
    return pd.read_csv(f"out/{name}.csv", index_col=0)


def results():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def count_correct(key):
    return (pd.read_csv(QUIZ, index_col="Name")[key.index] == key.to_numpy()).sum(axis=1).tolist()


def test_a_wrong_key_is_reported_and_still_followed(grade):
    said = grade(QUIZ, "--key", KEY)
    assert "30 people, 20 items" in said and "Class" in said and "biology_key.csv" in said
    assert f"{SLIP}: the key says Gall bladder, but Liver is likelier" in said
    key, scores = table("key"), table("scores")
    assert key.index[key["suspect"]].tolist() == [SLIP]
    assert scores["correct"].tolist() == count_correct(pd.read_csv(KEY, index_col=0)["answer"])
    assert scores["correct_if_changed"].tolist() == count_correct(key["answer"])
    assert "would move 24 scores" in said and not scores["provisional"].any()
    assert scores["note"].dropna().to_dict() == {"Student 17": "many blanks"}


def test_abilities_follow_the_given_key_too():
    grades = grading.grade(read(QUIZ, key=KEY), draws=100)
    responses = grades.reading.responses
    drawn = grades.fits.final["posterior"]["key"].values
    assert (drawn == responses.key_codes()).all()


def test_with_no_key_scores_are_provisional_and_have_a_range(grade):
    pd.read_csv(QUIZ).head(12).to_csv("few.csv", index=False)
    assert "provisional" in grade("few.csv")
    key, scores = table("key"), table("scores")
    assert "given" not in key and key["in_doubt"].any() and (key["probability"] < 1).all()
    assert scores["provisional"].all()
    assert scores["correct"].tolist() == count_correct(key["answer"])[:12]
    assert scores["correct"].between(scores["correct_low"], scores["correct_high"]).all()
    assert (scores["correct_low"] < scores["correct_high"]).any()


def test_a_partial_key_is_followed_and_the_rest_inferred(grade):
    Path("some.csv").write_text(f"item,answer\n{SLIP},Gall bladder\n")
    grade(QUIZ, "--key", "some.csv")
    key, scores = table("key"), table("scores")
    assert key["given"].count() == 1 and scores["provisional"].all()
    assert scores["correct"].tolist() == count_correct(key["given"].fillna(key["answer"]))


@pytest.mark.parametrize("name", ["google_forms.csv", "moodle.csv", "zipgrade.csv"])
def test_an_export_is_scored_as_its_own_totals_have_it(grade, name):
    assert "totals differ" not in grade(SAMPLES / name)
    assert (table("scores")["correct"] == table("scores")["total_in_file"]).all()


def test_one_line_mends_the_key_of_an_export_and_its_totals_then_differ(grade):
    grade(SAMPLES / "zipgrade.csv")
    before = table("key")["given"]
    Path("mend.csv").write_text(f"item,answer\n{before.index[0]},A\n")
    assert "totals differ" in grade(SAMPLES / "zipgrade.csv", "--key", "mend.csv")
    assert table("key")["given"].tolist() == ["A", *before.iloc[1:]]


def test_the_key_that_it_writes_can_be_given_back(grade):
    grade(SAMPLES / "empty_person_and_item.csv", "--out", "first")
    grade(SAMPLES / "empty_person_and_item.csv", "--key", "first/key.csv")
    assert table("key")["given"].equals(pd.read_csv("first/key.csv", index_col=0)["answer"])
    assert not table("scores")["provisional"].any()


def test_a_key_that_was_guarded_for_spreadsheets_can_be_given_back(grade):
    table_in = pd.read_csv(SAMPLES / "clean.csv", index_col=0).head(12)
    table_in.replace({"A": "-x", "B": "=y"}).add_prefix("+").to_csv("signs.csv")
    grade("signs.csv", "--out", "first")
    grade("signs.csv", "--key", "first/key.csv")
    assert table("key").index.str.startswith("'+").all()
    first = pd.read_csv("first/scores.csv", index_col=0)
    assert table("scores")["correct"].equals(first["correct"])


cells = st.sampled_from(["A", "B", "C", None])


@settings(max_examples=20)
@given(st.lists(st.tuples(*[cells] * 4), min_size=3, max_size=12), st.tuples(*[cells] * 4))
def test_any_small_table_gets_a_report_whose_scores_follow_its_key(rows, key):
    wide = pd.DataFrame(rows, columns=list("wxyz"))
    assume(wide["w"].count() >= 3)
    responses = Responses.from_wide(wide, options="ABC").with_key(dict(zip(wide, key, strict=True)))
    reading = dataclasses.replace(read(SAMPLES / "clean.csv"), responses=responses)
    grades = grading.grade(reading, draws=10, tune=10)
    scored = grades.key["scored"]
    assert scored[list(responses.key)].to_dict() == responses.key
    right = sum(wide[item] == answer for item, answer in scored.dropna().items())
    assert grades.scores["correct"].fillna(0).tolist() == right.tolist()
    assert grades.scores["points"].fillna(0).tolist() == right.tolist()
    page = b"".join(report.html_files(grades, QUIZ).values()).decode()
    assert page.count('<article class="decision') == grades.key["in_doubt"].sum()
    assert not re.search(r"\b(nan|None|NA)\b", page + " ".join(report.what_was_found(grades)))


def test_marks_are_counted_and_never_doubted(grade):
    assert "no key to check" in grade(SAMPLES / "scored.csv", "--binary", "marks")
    marks = pd.read_csv(SAMPLES / "scored.csv", index_col=0).sum(axis=1)
    assert table("scores")["correct"].tolist() == marks.tolist()


def test_no_answer_or_score_is_invented(grade):
    assert "Nobody answered: Q14" in grade(SAMPLES / "empty_person_and_item.csv")
    assert table("scores").loc["Absent", ["correct", "ability"]].isna().all()
    assert table("key").loc["Q14", ["answer", "probability"]].isna().all()


def test_names_stay_text_and_numbers_stay_numbers(grade):
    grade(SAMPLES / "markup_names.csv")
    assert table("scores").index[:3].tolist() == ["'=1+1", "<b>Bold</b>", "'@home"]
    assert table("scores")["ability"].min() < 0


def test_the_seed_fixes_every_table(grade):
    runs = []
    for seed in [1, 1, 2]:
        grade(SAMPLES / "clean.csv", "--seed", seed)
        runs.append(
            [Path("out", f"{name}.csv").read_bytes() for name in ["key", "scores", "items"]]
        )
    assert runs[0] == runs[1] != runs[2]


def test_one_person_is_too_few_to_infer_a_key_and_enough_to_mark(grade):
    Path("one.csv").write_text("\n".join((SAMPLES / "clean.csv").read_text().splitlines()[:2]))
    assert "Too little data" in grade("one.csv", status=2)
    assert not Path("out").exists()
    assert "Too little data" in grade("one.csv", "--key", SAMPLES / "key.csv")
    assert table("scores")["correct"].tolist() == [8]


def test_a_fit_that_has_not_converged_is_mentioned_once_with_advice_that_works(grade):
    said = grade(QUIZ, "--key", KEY, "--draws", 12)
    assert said.count("not converged") == 1
    assert Path("out/report.html").read_text("utf-8").count("not converged") == 1
    (advice,) = re.findall(r"--draws \d+", said)
    assert "not converged" not in grade(QUIZ, "--key", KEY, *advice.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "missing.csv"),
        ([SAMPLES], "samples"),
        ([QUIZ, "--key", "missing.csv"], "missing.csv"),
        ([QUIZ, "--key", SAMPLES / "key.csv"], "The key has"),
        ([QUIZ, "--model", "best"], "lure"),
        ([QUIZ, "--engine", "stan"], "gibbs"),
        ([QUIZ, "--seed", -1], "seed"),
        ([QUIZ, "--out", QUIZ / "results"], "--out"),
        ([SAMPLES / "conflicting_rows.csv"], "--keep"),
        ([SAMPLES / "scored.csv"], "--binary"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(grade, arguments, message):
    assert message in grade(*arguments, status=2).splitlines()[-1]
    assert not os.listdir()


def test_a_mistyped_flag_gets_one_message(capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["grade", "quiz.csv", "--keep", "best"])
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_an_input_is_never_overwritten(grade):
    shutil.copy(SAMPLES / "key.csv", "key.csv")
    said = grade(SAMPLES / "clean.csv", "--key", "key.csv", "--out", ".", status=2)
    assert "would overwrite key.csv" in said
    assert os.listdir() == ["key.csv"]
    assert Path("key.csv").read_bytes() == (SAMPLES / "key.csv").read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows sends Ctrl-C to the whole console")
def test_ctrl_c_leaves_the_earlier_results(grade):
    grade(QUIZ)
    before = results()
    script = """
import runpy, signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job is born deaf to it
runpy.run_module("dare_teach", run_name="__main__")
"""
    command = [sys.executable, "-c", script, "grade", QUIZ, "--out", "out", "--draws", "50000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as running:
        assert "Grading...\n" in running.stdout
        running.send_signal(signal.SIGINT)
        assert running.wait() == 130
    assert results() == before


def test_the_results_of_another_input_are_not_replaced(grade):
    quiz = pd.read_csv(QUIZ)
    for folder in "ab":
        Path(folder).mkdir()
    quiz.head(15).to_csv("a/responses.csv", index=False)
    quiz.head(16).to_csv("b/responses.csv", index=False)
    grade("a/responses.csv")
    before = results()
    assert "another input" in grade("b/responses.csv", status=2)
    quiz.tail(15).to_csv("a/responses.csv", index=False)  # another class, under the same name
    assert "another input" in grade("a/responses.csv", status=2)
    assert results() == before


def test_the_same_input_can_be_graded_again_after_a_move_or_a_small_edit(grade):
    quiz = pd.read_csv(QUIZ)
    quiz.head(29).to_csv("download.csv", index=False)
    grade("download.csv")
    grade(Path("download.csv").rename("quiz.csv"))
    quiz.to_csv("quiz.csv", index=False)  # a late sheet
    grade("quiz.csv")
    assert len(table("scores")) == 30


def test_a_folder_of_format_1_is_replaced_by_its_own_input_alone(grade):
    shutil.copytree(Path(__file__).parent / "saved" / "format_1_folder", "out")
    before = results()
    assert "another input" in grade(SAMPLES / "moodle.csv", status=2)
    assert results() == before
    grade(SAMPLES / "clean.csv")
    assert set(results()) == set(saving.FILES) and len(table("scores")) == 24


def test_a_shifted_key_is_the_headline_and_the_slips_say_so(grade):
    exam = dt.simulate(people=30, items=36, sigma_difficulty=1, mu_log_discrimination=0, seed=1)
    exam.responses.to_wide().to_csv("exam.csv")
    exam.key.shift(-1).to_csv("shifted.csv")
    said = grade("exam.csv", "--key", "shifted.csv")
    assert said.split("Grading...")[1].split("\n")[1] == "  This key does not fit these answers."
    assert "each answer fits the next item" in said
    assert "This key does not fit" in Path("out/slips.html").read_text("utf-8")


def test_a_given_answer_that_nobody_chose_is_always_brought_up(grade):
    exam = dt.simulate(people=5, items=8, seed=1)  # too few to overrule a key
    exam.responses.to_wide().to_csv("exam.csv")
    exam.key.mask(exam.key.index == "Item.3", "44").to_csv("typo.csv")
    assert "Item.3: the key says 44, which nobody chose" in grade("exam.csv", "--key", "typo.csv")
    assert table("key").loc["Item.3", "in_doubt"]


def test_a_copied_sheet_keeps_its_score_and_its_note_uses_names(grade):
    exam = dt.simulate(people=30, items=40, sigma_difficulty=1, mu_log_discrimination=0, seed=1)
    sheets = exam.responses.to_wide()
    weak = (sheets == exam.key).sum(axis=1).idxmin()
    sheets.loc[["p1", "p2", "p3"]] = sheets.loc[weak].to_numpy()
    sheets.insert(0, "Name", "Pupil " + sheets.index.str.upper())
    sheets.rename_axis("Student ID").to_csv("exam.csv")
    assert "not used to judge the key" in grade("exam.csv")
    copies = table("scores").loc[["p1", "p2", "p3", weak]]
    assert copies["ability"].nunique() == copies["points"].nunique() == 1
    note = copies["note"].dropna().iloc[0]
    assert "Pupil P" in note and note in Path("out/report.html").read_text("utf-8")
    assert note not in Path("out/slips.html").read_text("utf-8")


def test_lists_name_people_as_the_tables_do_and_keep_them_apart():
    reading = read(SAMPLES / "empty_person_and_item.csv")
    people = reading.responses.people
    names = {person: f"Lee, {n}" for n, person in enumerate(people)}
    reading = dataclasses.replace(reading, names=names, totals=dict.fromkeys(people, -1.0))
    said = "\n".join(report.what_was_found(grading.grade(reading, draws=20, tune=20)))
    assert "Lee, 0; Lee, 1; Lee, 2 and" in said
    assert f"no score: {names['Absent']}." in said


def test_any_name_can_be_printed_on_any_terminal(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", newline="\n"))
    cli.say("Zoë\x1b[2J")
    assert sys.stdout.buffer.getvalue() == b"Zo? [2J\n"


def test_every_override_of_the_reader_is_a_documented_flag():
    assert {"key", *cli.OVERRIDES} >= {field.name for field in dataclasses.fields(Settings)}
    page = (SAMPLES.parents[1] / "chapters" / "command.md").read_text("utf-8")
    assert all(f"`--{name.replace('_', '-')}" in page for name in cli.OVERRIDES)


def run_and_list_imports(*arguments, **where):
    command = [sys.executable, "-X", "importtime", "-m", "dare_teach", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True, **where)
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_help_imports_no_library():
    imported = run_and_list_imports("grade", "--help")
    assert "argparse" in imported and not imported & {"numpy", "pandas", "jinja2"}


def test_a_run_needs_no_writable_home_and_no_optional_library(tmp_path):
    (tmp_path / "file").touch()  # nothing can be made under a file, even by an administrator
    homes = ["HOME", "USERPROFILE", "XDG_CACHE_HOME", "LOCALAPPDATA"]
    environment = os.environ | dict.fromkeys(homes, str(tmp_path / "file" / "home"))
    imported = run_and_list_imports("grade", SAMPLES / "clean.csv", cwd=tmp_path, env=environment)
    assert (tmp_path / "clean-graded" / "report.html").exists()
    assert not imported & {"arviz", "matplotlib", "jax", "pymc", "pyjags", "rpy2"}
    assert "multiprocessing.resource_tracker" not in imported, "that starts a second process"


def test_screening_does_not_wake_jax(tmp_path):
    """ArviZ leaves a stand-in for JAX among the modules, and SciPy's logsumexp would load it."""
    table = dt.simulate(30, 20).responses.to_wide()
    table.iloc[:4] = table.iloc[4].to_numpy()
    table.to_csv(tmp_path / "copies.csv")
    assert "jaxlib" not in run_and_list_imports("grade", "copies.csv", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "copies-graded/scores.csv")["note"].count() >= 4


def pool_export(layout):
    """Twelve people get three of six questions. Ann skips one, and gets the other two right."""
    rows = []
    for i in range(12):
        name, dealt = f"P{i}" if i else "Ann", [(i + step) % 6 for step in range(3)]
        answer = {j: "no" if i and (i + j) % 5 == 1 else "yes" for j in dealt}
        answer |= {} if i else {2: ""}
        row = {"Last name": name, "Grade/3.00": 1}
        if layout == "canvas":
            row = {"name": name, "id": 100 + i}
            for j in range(6):
                row[f"50{j}: Is it {j}?"] = answer.get(j, "")
                row["1." + "0" * (j + 1)] = int(answer[j] == "yes") if j in answer else ""
        elif layout == "moodle":
            for n, j in enumerate(dealt, 1):
                row |= {f"Question {n}": f"Is it {j}?", f"Response {n}": answer[j] or "-"}
                row[f"Right answer {n}"] = "yes"
        else:
            row = {"Username": name}
            for n, j in enumerate(dealt, 1):
                row |= {f"Question {n}": f"Is it {j}?", f"Answer {n}": answer[j] or "<Unanswered>"}
                row |= {f"Possible Points {n}": 1, f"Auto Score {n}": int(answer[j] == "yes")}
        rows.append(row)
    return pd.DataFrame(rows)


@pytest.mark.parametrize("layout", ["canvas", "moodle", "blackboard"])
def test_people_are_marked_out_of_the_questions_that_they_were_shown(grade, layout):
    pool_export(layout).to_csv("pool.csv", index=False)
    printed = grade("pool.csv")
    assert f"35 answers, 1 blank (layout: {layout}" in printed and "different items" in printed
    scores, marks = table("scores"), table("marks")
    assert (scores["out_of"] == 3).all() and (marks.count(axis=1) == 3).all()
    assert scores["percent"].iloc[0] == 66.7
    assert scores["note"].fillna("").str.contains("many blanks").tolist() == [True] + [False] * 11
    assert Path("out/slips.html").read_text("utf-8").count("left blank") == 1
    assert "KR-20 of" not in Path("out/report.html").read_text("utf-8")


def test_a_dash_for_a_wording_in_moodle_is_no_question(grade):
    export = pool_export("moodle")
    export.loc[5, ["Question 3", "Response 3", "Right answer 3"]] = "-"
    export.to_csv("pool.csv", index=False)
    assert "1 blank" in grade("pool.csv")
    assert table("scores")["out_of"].tolist() == [3] * 5 + [2] + [3] * 6
