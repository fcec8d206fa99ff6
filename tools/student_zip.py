"""Write ``student.zip``: all that a student needs to run the course with Python alone."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from dare_teach import datasets, r
from dare_teach.book.fits import folder_in_checkout
from tools import ROOT
from tools.execute import chapters, with_outputs
from tools.notebooks import for_class

README = """\
# How to grade a test without knowing the answers

These are the course's notebooks. They need Python 3.14, and neither R nor JAGS.

{start}

Keep the notebooks beside `course-files`, which holds the real exams and the fits made by JAGS.
The notebooks' text is under CC BY 4.0, and the code under the MIT licence. Each real exam has its
own licence, in its folder.
"""
NOTICE = """\
These files hold the data set {data} of the R package {package}, version {version}, and its key.
Package authors: {authors}
Source: https://cran.r-project.org/package={package}
Licence: {licence}. Version 3 of the GPL is in the file COPYING.

The data were changed when this zip was built: they were written as CSV, blanks were left empty,
people who answered nothing were left out, and the others were numbered.
"""


def write_zip(path: Path) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name, "student")
        folder.mkdir()
        for chapter in chapters():
            notebook = for_class(with_outputs(chapter), solutions=False)
            nbformat.write(notebook, folder / chapter.name)
        write_wheel_and_requirements(folder)
        for exam in datasets.REAL:
            write_exam(exam, folder / datasets.COURSE_FILES / "exams" / exam)
        if not copy_fits("jags", folder):
            sys.exit("The chapters' fits are gone from _build/fits. Run `make clean book`.")
        (folder / "README.md").write_text(README.format(start=how_to_start()), "utf-8")
        for licence in ["LICENSE", "LICENSE-TEXT"]:
            shutil.copy(ROOT / licence, folder)
        shutil.make_archive(str(path.with_suffix("")), "zip", folder)


def write_wheel_and_requirements(folder: Path) -> None:
    command = [sys.executable, "-m", "hatchling", "build", "--target=wheel", "-d", str(folder)]
    subprocess.run(command, cwd=ROOT, check=True)
    (wheel,) = folder.glob("*.whl")
    (folder / "requirements.txt").write_text(f"./{wheel.name}[course]\njupyterlab\n")
    shutil.copy(ROOT / "lock" / "python.txt", folder / "tested-versions.txt")


def write_exam(name: str, folder: Path) -> None:
    """A real exam's tables, as ``datasets.load`` reads them, with its credit and its licence."""
    folder.mkdir(parents=True)
    for title, table in datasets.tables_from_r(name).items():
        table.to_csv(folder / f"{title}.csv", float_format="%g")
    package, data, _ = datasets.REAL[name]
    code = 'unlist(packageDescription(package)[c("Version", "License", "Author")])'
    version, licence, authors = r.run(code, package=package)
    authors = " ".join(authors.split())
    notice = NOTICE.format(
        data=data, package=package, version=version, authors=authors, licence=licence
    )
    (folder / "NOTICE.txt").write_text(notice, "utf-8")
    shutil.copy(r.run('file.path(R.home("share"), "licenses", "GPL-3")')[0], folder / "COPYING")


def copy_fits(engine: str, student_folder: Path) -> list[Path]:
    """Put the fits that the chapters made by this engine where ``book.shared_fit`` finds them."""
    target = student_folder / datasets.COURSE_FILES / "fits"
    target.mkdir(parents=True, exist_ok=True)
    fits = list(folder_in_checkout(engine).glob(f"{engine}-*.nc"))
    for fit in fits:
        shutil.copy(fit, target)
    return fits


def how_to_start() -> str:
    """The part of the page on installing that lies between its two marks."""
    page = (ROOT / "chapters" / "install.md").read_text("utf-8")
    return page.split("<!-- also in the student zip -->")[1].strip().replace("### ", "## ")
