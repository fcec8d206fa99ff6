"""Running a chapter, and turning it into notebooks for a class."""

import re

import nbformat
import pandas as pd
import pytest
from myst_nb.core.variables import format_plain_text
from myst_nb.ext.glue import extract_glue_data_cell
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import dare_teach as dt
from tools import CHAPTERS, ROOT, execute
from tools.notebooks import for_class

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
PROSE = """\
It is {glue:text}`answer`, as {cite:t}`bachrach2012` say {cite:p}`condon2014,chalmers2012`.

```{note}
See the [glossary](glossary.md) and [chapter 2](02_dare.ipynb).
```

````{exercise} Double it (easy)
:label: ex-3-1
Define `twice`:
```python
twice = ...
```
````"""
PLAIN = """\
It is 21, as Bachrach et al. (2012) say (Condon and Revelle 2014; Chalmers 2012).

> **Note**
>
> See the glossary (in the book) and [chapter 2](02_dare.ipynb).

### Exercise 3.1: Double it (easy)

Define `twice`:
```python
twice = ...
```"""


def tags(*names):
    return {"metadata": {"tags": list(names)}}


@pytest.fixture
def chapter(monkeypatch, tmp_path):
    cells = [
        new_code_cell("x = 21\nprint(x)", **tags("hide-input")),
        new_code_cell("from dare_teach import book\nbook.glue(answer=x)", **tags("remove-cell")),
        new_markdown_cell(PROSE),
        new_markdown_cell("```{solution-start} ex-3-1\n:class: dropdown\n```", **tags("solution")),
        new_code_cell("twice = 2 * x", **tags("solution")),
        new_code_cell("assert twice == 42", **tags("solution", "check")),
        new_markdown_cell("```{solution-end}\n```", **tags("solution")),
    ]
    monkeypatch.setattr(execute, "EXECUTED", tmp_path / "executed")
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL), tmp_path / "01 a chapter.ipynb")
    return tmp_path / "01 a chapter.ipynb"


def edit(chapter, old, new):
    chapter.write_text(chapter.read_text("utf-8").replace(old, new), "utf-8")


def test_from_a_chapter_to_notebooks_for_a_class(chapter, monkeypatch):
    assert not execute.is_fresh(chapter)
    execute.run_all([chapter])
    student, solved = (for_class(execute.with_outputs(chapter), shown) for shown in (False, True))
    assert student.cells[1].source == solved.cells[1].source == PLAIN
    assert (student.cells[0].outputs, solved.cells[0].outputs[0].text) == ([], "21\n")
    assert all(student.cells[n].metadata.jupyter["source_hidden"] for n in [0, -1])
    assert "2 * x" in nbformat.writes(solved) and "2 * x" not in nbformat.writes(student)
    assert student.cells[-1].source.endswith("assert twice == 42")

    edit(chapter, "It is", "That makes")
    assert execute.is_fresh(chapter)
    assert execute.with_outputs(chapter).cells[2].source.startswith("That makes")
    with monkeypatch.context() as patch:
        patch.setattr(execute, "inputs_digest", lambda: b"another package")
        assert not execute.is_fresh(chapter)
    edit(chapter, "x = 21", "x = 22")
    assert not execute.is_fresh(chapter)


def test_a_glued_number_is_pasted_as_it_was_written(chapter):
    edit(chapter, "answer=x", "answer='1,200.50'")
    execute.run_all([chapter])
    executed = execute.with_outputs(chapter)
    assert "It is 1,200.50," in for_class(executed, False).cells[1].source
    [(_, output)] = extract_glue_data_cell(execute.with_outputs(chapter).cells[1])
    assert format_plain_text(output.data["text/plain"], "") == "1,200.50"  # as Sphinx pastes it


def test_a_chapter_that_fails_leaves_no_outputs(chapter):
    edit(chapter, "x = 21", "x = 1 / 0")
    with pytest.raises(SystemExit, match="01 a chapter"):
        execute.run_all([chapter])
    assert not (execute.EXECUTED / chapter.name).exists()


def test_every_page_is_in_the_contents():
    listed = re.findall(r"chapters/(\w+)", (ROOT / "_toc.yml").read_text("utf-8"))
    pages = [*CHAPTERS.glob("*.md"), *execute.chapters()]
    assert sorted(listed) == sorted(path.stem for path in pages)


@pytest.mark.parametrize("path", execute.chapters(), ids=lambda path: path.stem)
def test_a_chapter_is_stored_without_outputs(path):
    assert not any(cell.outputs for cell in execute.code_cells(nbformat.read(path, 4)))


def test_the_instructors_recipe_gives_each_student_their_own_exam(monkeypatch, tmp_path):
    page = (CHAPTERS / "instructors.md").read_text("utf-8")
    (recipe,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    seeds = iter(range(2**127, 2**128))
    monkeypatch.setattr("secrets.randbits", lambda bits: next(seeds))
    exec(recipe, {})
    ada, ben = (dt.read_responses(f"handouts/{name}.csv") for name in ["ada", "ben"])
    assert not ada.key and not ada.to_wide().equals(ben.to_wide())
    key = pd.read_csv("private/ben-items.csv", index_col="item", dtype=str)["answer"]
    people = pd.read_csv("private/ben-people.csv", index_col="person")
    assert list(people.index) == list(ben.people) and list(key.index) == list(ben.items)
    assert (ben.to_wide() == key).mean(axis=None) > 0.35  # another exam's key would give 0.25
    with pytest.raises(FileExistsError):
        exec(recipe, {})
