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

      def for_tests(names):
          return [name for name in names if name in ("test", "tests", "testing")] or [*{"dev"}.intersection(names)]

      file = Path("pyproject.toml")
      pyproject = toml.loads(file.read_text("utf-8")) if file.exists() else {}
      wanted = ["pytest"]
      # Only a [project] table tells which extras exist. Pip passes over those that do not.
      project = pyproject.get("project", {"optional-dependencies": ["test", "tests", "testing"]})
      extras = for_tests(project.get("optional-dependencies", []))
      if "build-system" in pyproject or Path("setup.py").exists() or "project" in pyproject and Path("src").is_dir():
          wanted += ["--editable", f".[{','.join(extras)}]" if extras else "."]
      elif "project" in pyproject: # an application, which is not itself a package
          wanted += project.get("dependencies", [])
          wanted += [name for extra in extras for name in project["optional-dependencies"][extra]]
      for group in for_tests(pyproject.get("dependency-groups", [])):
          wanted += ["--group", group]
      for pattern in "requirements requirements?test* requirements?dev requirements/test* test?requirements".split():
          for file in sorted(Path().glob(pattern + ".txt")):
              wanted += ["--requirement", str(file)]
      os.execv(sys.executable, [sys.executable, "-m", "pip", "install", "--quiet", *wanted])
argv: [.sentinel-venv/bin/python, -m, pytest, --junitxml=junit.xml]
env:
  PIP_DISABLE_PIP_VERSION_CHECK: "1"
  SETUPTOOLS_SCM_PRETEND_VERSION: "9999" # a step has no .git to take a version from
junit: [junit.xml]
skip_exit_codes: [5]
cache: [~/.cache/pip]
