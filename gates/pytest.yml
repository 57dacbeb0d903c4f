# pytest in a new virtual environment, with the project and its test dependencies installed. No tests means skipped.
version: "2"
setup:
  - [python3, -m, venv, .sentinel-venv]
  - [.sentinel-venv/bin/python, -m, pip, install, --quiet, pip>=25.1, "tomli; python_version < '3.11'"] # 25.1 reads groups
  - [.sentinel-venv/bin/python, -I, -c, <install_python.py>, pytest]
argv: [.sentinel-venv/bin/python, -m, pytest, --junitxml=junit.xml]
env: {PIP_DISABLE_PIP_VERSION_CHECK: "1"}
junit: [junit.xml]
skip_exit_codes: [5]
cache: [~/.cache/pip, ~/.cache/uv, ~/.cache/pypoetry]
