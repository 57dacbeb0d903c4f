# unittest in a new virtual environment, with the project and its test dependencies installed. No tests means skipped.
version: "2"
setup:
  - [python3, -m, venv, .sentinel-venv]
  - [.sentinel-venv/bin/python, -m, pip, install, --quiet, pip>=25.1, "tomli; python_version < '3.11'"] # 25.1 reads groups
  - [.sentinel-venv/bin/python, -I, -c, <install_python.py>, unittest]
argv: [.sentinel-venv/bin/python, -c, <run_unittest.py>]
env: {PIP_DISABLE_PIP_VERSION_CHECK: "1"}
skip_exit_codes: [5]
cache: [~/.cache/pip, ~/.cache/uv, ~/.cache/pypoetry]
