# ruff check, with the project's own settings. Needs Python 3 and pip.
version: "1"
setup: [[python3, -m, pip, install, --quiet, --target, .sentinel-tools, ruff==0.16.9]]
argv: [.sentinel-tools/bin/ruff, check, --no-fix, --extend-exclude, .sentinel-tools, .]
env: {PIP_DISABLE_PIP_VERSION_CHECK: "1", PIP_ROOT_USER_ACTION: ignore}
cache: [~/.cache/pip]
