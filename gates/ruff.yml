# ruff check, with the project's own settings. Needs Python 3.
version: "1"
setup:
  - [python3, -m, venv, .sentinel-venv]
  - [.sentinel-venv/bin/python, -m, pip, install, --quiet, ruff==0.16.9]
argv: [.sentinel-venv/bin/ruff, check, --no-fix, --extend-exclude, .sentinel-venv, .]
env: {PIP_DISABLE_PIP_VERSION_CHECK: "1"}
cache: [~/.cache/pip]
