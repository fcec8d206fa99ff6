# Every target runs in .conda, which is built first if it is missing or out of date.
RUN := env -u R_HOME PATH="$$(cd .conda && pwd -P)/bin:$$PATH" PYTHONNOUSERSITE=1

.PHONY: book test course lab lint check-built check-wheel environment lock clean

book: environment  ## Run the chapters that have changed, and build _build/html/index.html
	$(RUN) jupyter-book build . --warningiserror --nitpick --keep-going

test: environment  ## Run the unit tests, the examples in docstrings, and every chapter
	$(RUN) pytest --numprocesses=2 --dist=loadfile
	$(RUN) python -m tools.execute

course: environment  ## Write notebooks and zips for a class in _build/course
	$(RUN) python -m tools.course

lab: environment  ## Open JupyterLab
	$(RUN) jupyter lab

lint: environment  ## Check style and types
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy

check-built: book course  ## Test the course, and every page in Chromium
	$(RUN) pytest -m built tests/built

check-wheel: environment  ## Install a wheel in a clean environment, and use it
	$(RUN) python -m tools.check_wheel

environment:
	@sh tools/environment.sh

lock:  ## Move to the newest versions, and record them in lock/
	sh tools/environment.sh --newest
	$(RUN) python -m tools.lock

clean:  ## Forget every computed number
	rm -rf _build
