# ruff check, with the project's own settings and at the version that it pins. Needs Python 3.
version: "2"
setup:
  - [python3, -m, venv, .sentinel-venv]
  - [.sentinel-venv/bin/python, -m, pip, install, --quiet, "tomli; python_version < '3.11'"]
  - [.sentinel-venv/bin/python, -I, -c, <install_python.py>, ruff]
argv: [.sentinel-venv/bin/ruff, check, --no-fix, --extend-exclude, .sentinel-venv, .]
env: {PIP_DISABLE_PIP_VERSION_CHECK: "1"}
cache: [~/.cache/pip]
