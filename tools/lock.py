"""Write lock/: this environment's conda packages, and the newest Python packages that fit."""

import json
import platform
import subprocess
import sys
from pathlib import Path

from tools import ROOT

HEADER = "# Written by `make lock`. Do not edit.\n"


def main() -> None:
    records = Path(sys.prefix, "conda-meta").glob("*.json")
    packages = sorted((json.loads(path.read_bytes()) for path in records), key=lambda p: p["name"])
    pins = "".join(f"{package['name']}=={package['version']}\n" for package in packages)
    (ROOT / f"lock/conda-{platform.system()}-{platform.machine()}.txt").write_text(HEADER + pins)

    # pip must leave alone what conda installed. Above all rpy2, which is linked to conda's R.
    from_conda = {
        Path(file).parent.name.split("-")[0]
        for package in packages
        for file in package["files"]
        if file.endswith(".dist-info/METADATA") and Path(file).parents[1].name == "site-packages"
    }
    command = ["uv", "pip", "compile", "pyproject.toml", "--extra=book", "--extra=dev", "--quiet"]
    command += ["--universal", "--python-version=3.14", "--no-header", "--no-annotate"]
    command += [f"--no-emit-package={name}" for name in from_conda]
    pins = subprocess.check_output(command, cwd=ROOT, text=True)
    (ROOT / "lock/python.txt").write_text(HEADER + pins)


if __name__ == "__main__":
    main()
