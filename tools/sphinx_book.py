"""The Sphinx extension that gives each chapter its outputs, and writes the downloads."""

import json
import logging
import os
import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from sphinx.application import Sphinx

from tools.claims import failed_claims, tagged
from tools.execute import chapters, code_cells, faults_to_mend, refresh, with_outputs
from tools.notebooks import for_class
from tools.student_zip import write_zip

SOLUTIONS = not os.environ.get("HIDE_SOLUTIONS")
GRADE = re.compile(r"(\{exercise\} .*) \((easy|medium|hard)\)")
TIMES = "<!-- running times -->"
DOUBT = """```{warning}
When this copy of the book was built, a result of this chapter did not bear out its text. The
numbers and figures are as computed. `make test` names the claim.
```"""


def running_times() -> str:
    """A Markdown table of how long each chapter took in this build."""
    seconds = {path.name: with_outputs(path).metadata.seconds for path in chapters()}
    rows = [f"| {int(name[:2])}. []({name}) | {took / 60:.1f} |" for name, took in seconds.items()]
    total = f"| All | {sum(seconds.values()) / 60:.1f} |"
    head = [f"| Chapter | Minutes on {os.process_cpu_count()} cores |", "|---|--:|"]
    return "\n".join([*head, *rows, total])


def as_page(chapter: Path) -> NotebookNode:
    notebook = with_outputs(chapter)
    if failed_claims(notebook):
        notebook.cells[0].source += f"\n\n{DOUBT}"
    notebook.cells = [cell for cell in notebook.cells if SOLUTIONS or not tagged(cell, "solution")]
    for cell in code_cells(notebook):
        if tagged(cell, "check"):  # the page shows its assertions, which print nothing
            cell.outputs = []
        for output in cell.outputs:
            if tabs := output.get("metadata", {}).get("text/markdown", {}).get("tabs"):
                output.data["text/markdown"] = tab_set(tabs)
    return notebook


def tab_set(tabs: list[tuple[str, str]]) -> str:
    """What ``book.tabs`` displayed, as real tabs."""
    items = [f"`````{{tab-item}} {title}\n{body}\n`````" for title, body in tabs]
    return "\n".join(["``````{tab-set}", *items, "``````"])


def fill_in(app: Sphinx, docname: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(docname))
    if path.suffix == ".ipynb":
        # The theme puts an exercise's title in brackets, so its grade loses its own.
        source[0] = GRADE.sub(r"\1 · \2", nbformat.writes(as_page(path)))
    elif TIMES in source[0]:
        source[0] = source[0].replace(TIMES, running_times())


def write_downloads(app: Sphinx, error: Exception | None) -> None:
    """Sphinx offers each chapter's source to download. Offer the notebook for a class instead."""
    if error is not None or app.builder.name != "html":
        return
    sources = app.outdir / "_sources" / "chapters"
    for path in chapters():
        nbformat.write(for_class(with_outputs(path), SOLUTIONS), sources / path.name)
    for path in [*sources.glob("*.ipynb"), *sources.glob("*.md")]:
        arguments = json.dumps([path.name, path.read_text("utf-8")])  # for _static/book.js
        Path(f"{path}.js").write_text(f"saveAs(...{arguments});\n")
    write_zip(app.outdir / "student.zip")
    for fault in faults_to_mend(chapters()):
        print(f"The book is written, but `make test` will fail: {fault}")


def setup(app: Sphinx) -> dict[str, Any]:
    logging.getLogger("rpy2").setLevel(logging.WARNING)  # or R announces its exit
    app.connect("builder-inited", lambda app: refresh())
    # Outputs can change while a page's source does not, so every page is read afresh.
    app.connect("env-get-outdated", lambda app, env, *changes: sorted(env.found_docs))
    app.connect("source-read", fill_in)
    app.connect("build-finished", write_downloads)
    return {"parallel_read_safe": True}
