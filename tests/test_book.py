"""The cache of fits must never hand a chapter a stale or a foreign result."""

import shutil
import subprocess
import sys
import warnings
from dataclasses import replace

import pytest

import dare_teach as dt
from dare_teach import book

RESPONSES = dt.simulate(people=8, items=5, seed=1).responses


@pytest.fixture
def calls(monkeypatch, tmp_path):
    """An empty cache and a copy of the source, around a fit that only counts its calls."""
    made = []

    def fit(*args, **kwargs):
        made.append(kwargs)
        return len(made)

    shutil.copytree(book.PACKAGE, tmp_path / "source", ignore=shutil.ignore_patterns("__py*"))
    monkeypatch.setattr(book, "PACKAGE", tmp_path / "source")
    monkeypatch.setattr(book, "FITS", tmp_path / "fits")
    monkeypatch.setattr(book, "fit", fit)
    return made


def test_a_hit_gives_the_result_and_the_warning_of_a_miss(monkeypatch, tmp_path):
    monkeypatch.setattr(book, "FITS", tmp_path)
    results, messages = [], []
    for _ in range(2):
        with pytest.warns(dt.ConvergenceWarning) as caught:
            results.append(book.shared_fit(RESPONSES, "lure", "gibbs", draws=20, tune=20))
        messages.append([str(entry.message) for entry in caught])
    assert results[0].identical(results[1])  # down to the seconds that the first one took
    assert messages[0] == messages[1] and len(messages[0]) == 1
    with warnings.catch_warnings(action="ignore", category=dt.ConvergenceWarning):
        assert results[1]["posterior"].equals(dt.fit(RESPONSES, draws=20, tune=20)["posterior"])


def test_ways_to_write_the_same_fit_share_it(calls):
    again = dt.simulate(people=8, items=5, seed=1).responses
    book.shared_fit(RESPONSES, "dare", "jags", draws=9, tune=5)
    book.shared_fit(again, engine="jags", model="dare", tune=5, draws=9)
    assert len(calls) == 1


def test_another_process_finds_the_fit(tmp_path):
    script = """if True:
        import sys
        from dare_teach import book, datasets
        book.FITS, book.fit = sys.argv[1], lambda *args: sys.argv[2]
        print(book.shared_fit(datasets.load("blog").responses, "blog", "pymc"))"""
    for name in ["first", "second"]:
        printed = subprocess.check_output([sys.executable, "-c", script, tmp_path, name], text=True)
        assert printed == "first\n"


def test_other_data_or_arguments_fit_again(calls):
    book.shared_fit(RESPONSES, "lure", "gibbs")
    assert book.shared_fit(replace(RESPONSES, answer=RESPONSES.answer[::-1]), "lure", "gibbs") == 2
    assert book.shared_fit(RESPONSES, "lure", "gibbs", seed=1) == 3
    assert book.shared_fit(RESPONSES, "lure", "gibbs", key={"Item.1": "2"}) == 4
    assert book.shared_fit(RESPONSES, "dare", "gibbs") == 5


@pytest.mark.parametrize(
    ("engine", "edited", "fits"),
    [
        ("gibbs", "engines/gibbs/__init__.py", 2),
        ("gibbs", "model.py", 2),
        ("gibbs", "a_new_module.py", 2),
        ("jags-literal", "engines/jags.py", 2),
        ("pymc", "engines/chains.py", 2),
        ("jags", "engines/gibbs/__init__.py", 1),
        ("gibbs", "plots.py", 1),
    ],
)
def test_only_source_that_decides_the_draws_fits_again(calls, engine, edited, fits):
    book.shared_fit(RESPONSES, "lure", engine)
    (book.PACKAGE / edited).write_text("# edited")
    assert book.shared_fit(RESPONSES, "lure", engine) == fits


def test_a_missing_data_file_lists_the_others():
    assert book.data("samples/clean.csv").is_file()
    with pytest.raises(FileNotFoundError, match="claen.csv.*clean.csv"):
        book.data("samples/claen.csv")
