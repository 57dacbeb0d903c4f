# pytest in a new virtual environment, with the project and its test dependencies installed. No tests means skipped.
version: "1"
setup:
  - [python3, -m, venv, .sentinel-venv]
  - [.sentinel-venv/bin/python, -m, pip, install, --quiet, pytest, pip>=25.1] # 25.1 reads dependency groups
  - - .sentinel-venv/bin/python
    - -c
    - |
      import os, sys
      from pathlib import Path
      toml = __import__("tomllib" if sys.version_info >= (3, 11) else "tomli")

      file = Path("pyproject.toml")
      pyproject = toml.loads(file.read_text("utf-8")) if file.exists() else {}
      tests = ["test", "tests", "testing"]
      wanted = ["pytest"]
      if "project" in pyproject or "build-system" in pyproject or Path("setup.py").exists():
          extras = pyproject.get("project", {}).get("optional-dependencies", tests)
          extras = [name for name in tests if name in extras] or [name for name in ["dev"] if name in extras]
          wanted += ["--editable", f".[{','.join(extras)}]" if extras else "."]
      groups = pyproject.get("dependency-groups", {})
      for name in [name for name in tests if name in groups] or [name for name in ["dev"] if name in groups]:
          wanted += ["--group", name]
      for pattern in ["requirements", "requirements?test*", "requirements?dev", "requirements/test*", "test?requirements"]:
          for file in sorted(Path().glob(pattern + ".txt")):
              wanted += ["--requirement", str(file)]
      os.execv(sys.executable, [sys.executable, "-m", "pip", "install", "--quiet", *wanted])
argv: [.sentinel-venv/bin/python, -m, pytest, --junitxml=junit.xml]
env: {PIP_DISABLE_PIP_VERSION_CHECK: "1"}
junit: [junit.xml]
skip_exit_codes: [5]
cache: [~/.cache/pip]
