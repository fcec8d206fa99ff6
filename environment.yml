# Python, R and the R packages. Python's own packages are listed once, in pyproject.toml.
# `make` installs these at the versions in lock/.
name: dare-teach
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14 # as in .python-version
  - pip
  - r-base=4.5
  - rpy2=3.6 # conda-forge's build is linked to the R above
  - r-mirt
  - r-psychtools
  - r-tam
  - pip:
      - -e .[book,dev]
