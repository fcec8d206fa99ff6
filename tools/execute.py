"""Run chapters under nbmake, and keep their outputs in ``_build/executed``.

A chapter runs again when its code, the package, the data or the locked versions have changed.
A change to its prose alone needs no new run. As a script, this runs the chapters that it is
given, or all of them.
"""

import hashlib
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbformat import NotebookNode

from tools import BUILD, CHAPTERS, ROOT

EXECUTED = BUILD / "executed"
# These run one at a time: their chains fill the cores, and they print how long sampling took.
ALONE = ("04", "05", "06", "07", "08")


def chapters() -> list[Path]:
    return sorted(CHAPTERS.glob("*.ipynb"))


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@cache
def inputs_digest() -> bytes:
    """A hash of everything outside a notebook that decides its numbers."""
    digest = hashlib.sha256()
    for folder in ["dare_teach", "data", "lock"]:
        for path in sorted((ROOT / folder).rglob("*")):
            parts = path.relative_to(ROOT).parts  # caches and editors' files do not count
            if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
                digest.update(path.read_bytes())
    return digest.digest()


def fingerprint(notebook: NotebookNode) -> str:
    code = repr([cell.source for cell in code_cells(notebook)])
    return hashlib.sha256(inputs_digest() + code.encode()).hexdigest()


def is_fresh(chapter: Path) -> bool:
    if not (EXECUTED / chapter.name).exists():
        return False
    ran = nbformat.read(EXECUTED / chapter.name, 4)
    return ran.metadata.get("fingerprint") == fingerprint(nbformat.read(chapter, 4))


def with_outputs(chapter: Path) -> NotebookNode:
    """The chapter as it now reads, with the outputs of its last run, and that run's seconds."""
    notebook, ran = nbformat.read(chapter, 4), nbformat.read(EXECUTED / chapter.name, 4)
    for cell, done in zip(code_cells(notebook), code_cells(ran), strict=True):
        cell.outputs, cell.execution_count = done.outputs, done.execution_count
    notebook.metadata.update(language_info=ran.metadata.language_info, seconds=ran.metadata.seconds)
    return notebook


def nbmake(notebook: Path) -> tuple[NotebookNode | None, str]:
    """Run a copy in an empty folder. Give it back, or None if it failed, with pytest's report."""
    with TemporaryDirectory() as folder:
        copy = shutil.copy(notebook, folder)
        command = [sys.executable, "-m", "pytest", "--quiet", "--nbmake", "--overwrite"]
        command += ["--nbmake-timeout=3600", notebook.name]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        return None if done.returncode else nbformat.read(copy, 4), done.stdout + done.stderr


def run(chapter: Path) -> bool:
    """Run one chapter, and keep its outputs if it passes."""
    print(f"{chapter.name} is running", flush=True)
    (EXECUTED / chapter.name).unlink(missing_ok=True)
    inputs_digest()  # before the run, in case a file is edited during it
    began = time.perf_counter()
    ran, report = nbmake(chapter)
    seconds = time.perf_counter() - began
    if ran is None:
        print(f"{report}\n{chapter.name} FAILED after {seconds:.0f} s", flush=True)
        return False
    ran.metadata.update(fingerprint=fingerprint(ran), seconds=seconds)
    EXECUTED.mkdir(parents=True, exist_ok=True)
    partial = EXECUTED / f"{chapter.name}.part"
    nbformat.write(ran, partial)
    partial.replace(EXECUTED / chapter.name)
    print(f"{chapter.name} passed in {seconds:.0f} s", flush=True)
    return True


def run_all(todo: list[Path]) -> None:
    """Run these chapters, two at a time where that is harmless. Exit if any fails."""
    alone = [chapter for chapter in todo if chapter.name.startswith(ALONE)]
    others = [chapter for chapter in todo if chapter not in alone]
    passed = [run(chapter) for chapter in alone]
    with ThreadPoolExecutor(2) as pool:
        passed += pool.map(run, others)
    if passed:
        print(f"chapters: {sum(passed)} passed, {passed.count(False)} failed", flush=True)
    if failed := [path.name for path, ok in zip(alone + others, passed, strict=True) if not ok]:
        sys.exit(f"These chapters failed: {', '.join(failed)}")


def refresh() -> None:
    """Run the chapters whose outputs are missing or out of date."""
    run_all([chapter for chapter in chapters() if not is_fresh(chapter)])


if __name__ == "__main__":
    run_all([Path(name) for name in sys.argv[1:]] or chapters())
