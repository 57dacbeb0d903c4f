"""Fills the virtual environment that runs this, at the versions that the project in the current folder has locked.

The argument is the gate's tool: pytest, unittest or ruff. The Python gates pass this file's text to `python -c`.
"""

from __future__ import annotations

import glob
import json
import os
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

DEFAULT_RUFF = "ruff==0.16.9"
TEST_NAMES = ("test", "tests", "testing")
REQUIREMENTS = ("requirements", "requirements?test*", "requirements?dev", "requirements/test*", "test?requirements")
LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml")
SCRIPTS = (".pre-commit-config.yaml", "Makefile", "justfile", "Justfile", "noxfile.py", "tox.ini")
RUFF_IN_SCRIPT = re.compile(
    r"""(?x)
    (?: ruff-pre-commit\S* \s+ rev: .*? \bv                # a pre-commit hook
      | ruff-action@.* \s+ with: \s+ version: \s* ["']?    # ruff's own action
      | RUFF_VERSION [\s?:="']+                            # a variable
      | \bruff (?: @ | == )                                # uvx or pip
    ) (\d+\.\d+\.\d+)"""
)
HERE = Path.cwd()
FOLDERS = (HERE, *HERE.parents)


def read(file: Path) -> str:
    """Returns a file's text, which is empty if it is missing or outside the sandbox."""
    try:
        return file.read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""


def table(file: Path, *keys: str) -> dict:
    """Returns a table of a TOML file, which is empty if the file lacks it."""
    try:
        found = tomllib.loads(read(file))
    except tomllib.TOMLDecodeError as error:
        sys.exit(f"{file.name} is not valid TOML: {error}")
    for key in keys:
        found = found.get(key, {})
    return found


def pyproject(*keys: str) -> dict:
    return table(HERE / "pyproject.toml", *keys)


def run(*argv: str | Path) -> None:
    code = subprocess.call(argv)
    if code != 0:
        sys.exit(code)


def pip_install(*arguments: str) -> None:
    run(sys.executable, "-m", "pip", "install", "--quiet", *arguments)


def install_apart(program: str, versions: str = "") -> Path:
    """Installs a package manager where its own dependencies cannot change the project's."""
    folder = Path.home() / ".sentinel-tools"
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder, "install", "--quiet", "--no-compile", program + versions)
    return folder / "bin" / program


def options(option: str, values: Iterable[str]) -> list[str]:
    return [word for value in values for word in (option, value)]


def for_tests(names: Iterable[str]) -> list[str]:
    """Picks the extras or groups that tests need."""
    return [name for name in names if name in TEST_NAMES] or [name for name in names if name == "dev"]


def package_name() -> str:
    name = pyproject("project").get("name") or pyproject("tool", "poetry").get("name", "")
    return re.sub(r"[-_.]+", "-", name).lower()


def find_lock_file() -> Path | None:
    """Finds the project's own lock file, or that of a uv workspace that it is a member of."""
    own = [HERE / name for name in LOCK_FILES if Path(name).exists()]
    outer = [folder / "uv.lock" for folder in HERE.parents]
    shared = [file for file in outer if package_name() in table(file, "manifest").get("members", [])]
    return next(iter(own + shared), None)


def requirements_files() -> list[Path]:
    return [file for pattern in REQUIREMENTS for file in sorted(Path().glob(pattern + ".txt"))]


def locked_versions(tool: str, lock_file: Path) -> list[str]:
    if lock_file.name == "Pipfile.lock":
        entries = [section.get(tool, {}) for section in json.loads(read(lock_file)).values()]
    else:
        lock = table(lock_file)
        entries = [entry for entry in lock.get("package", lock.get("packages", [])) if entry["name"] == tool]
    return [entry["version"].lstrip("=") for entry in entries if "version" in entry]


def pinned(tool: str, lock_file: Path | None) -> str | None:
    """Returns a requirement for the tool's version in the lock file, or else in the project's other files."""
    versions = locked_versions(tool, lock_file) if lock_file else []
    if versions:
        # A lock file has several, in rising order, where they depend on Python's version.
        return f"{tool}>={versions[0]},<={versions[-1]}"
    patterns = ("pyproject.toml", "*requirements*.txt", "requirements/*.txt")
    files = [file for pattern in patterns for file in sorted(Path().glob(pattern))]
    found = re.search(rf"""(?m)(?:^|["']){tool} *== *([\w.*]+)""", "\n".join(map(read, files)))
    return found and f"{tool}=={found[1]}"


def workflows(folder: Path) -> list[Path]:
    return [Path(name) for name in sorted(glob.glob(glob.escape(str(folder)) + "/.github/workflows/*.y*ml"))]


def ruff_of_settings() -> str | None:
    """Returns a requirement for the version that ruff's own settings ask for, or else that a script runs."""
    for folder in FOLDERS:
        own_file = table(folder / ".ruff.toml") or table(folder / "ruff.toml")
        settings = own_file or table(folder / "pyproject.toml", "tool", "ruff")
        if "required-version" in settings:
            return "ruff" + as_specifier(settings["required-version"])
        scripts = [folder / name for name in SCRIPTS] + workflows(folder)
        found = RUFF_IN_SCRIPT.search("\n".join(map(read, scripts)))
        if found:
            return f"ruff=={found[1]}"
    return None


def as_specifier(version: str) -> str:
    """uv and ruff take a bare version to mean exactly that one."""
    return f"=={version}" if version[:1].isdigit() else version


def install_with_uv(lock_file: Path) -> None:
    settings = table(lock_file.with_name("uv.toml")) or table(lock_file.with_name("pyproject.toml"), "tool", "uv")
    uv = install_apart("uv", as_specifier(settings.get("required-version", "")))
    groups = options("--group", for_tests(pyproject("dependency-groups")))
    extras = options("--extra", for_tests(pyproject("project", "optional-dependencies")))
    os.environ["UV_PROJECT_ENVIRONMENT"] = sys.prefix
    run(uv, "sync", "--locked", "--inexact", "--all-packages", "--python", sys.executable, *groups, *extras)


def install_with_poetry() -> None:
    poetry = install_apart("poetry")
    settings = pyproject("tool", "poetry")
    groups = for_tests({**settings.get("group", {}), **pyproject("dependency-groups")})
    extras = for_tests({**settings.get("extras", {}), **pyproject("project", "optional-dependencies")})
    # Poetry fails on an application that has no package of the project's name, unless it is told to leave that out.
    module = package_name().replace("-", "_")
    has_module = any(Path(folder, module + ending).exists() for folder in (".", "src") for ending in ("", ".py"))
    root = [] if has_module or "packages" in settings else ["--no-root"]
    run(poetry, "install", "--no-interaction", *root, *options("--with", groups), *options("--extras", extras))


def install_from_pdm_lock() -> None:
    """Installs each locked package by its hashes. pip then adds the project itself, and keeps those versions."""
    lines = []
    for package in table(HERE / "pdm.lock").get("package", []):
        hashes = " ".join(f"--hash={file['hash']}" for file in package.get("files", []))
        if not hashes:
            sys.exit(f"pdm.lock has no hashes for {package['name']}. Give the gate a `setup` that runs PDM.")
        marker = f"; {package['marker']}" if "marker" in package else ""
        lines.append(f"{package['name']}=={package['version']}{marker} {hashes}\n")
    requirements = Path(sys.prefix, "locked.txt")
    requirements.write_text("".join(lines))
    pip_install("--no-deps", "--requirement", str(requirements))
    install_with_pip()


def install_with_pipenv() -> None:
    run(install_apart("pipenv"), "install", "--deploy", "--dev")


def install_from_pylock() -> None:
    """pip then adds the project itself, and keeps the versions that it finds installed."""
    run(install_apart("uv"), "pip", "install", "--python", sys.executable, "--requirements", "pylock.toml")
    install_with_pip()


def install_with_pip() -> None:
    wanted = []
    # Only a [project] table tells which extras exist. Pip passes over those that do not.
    project = pyproject("project")
    extras = for_tests(project.get("optional-dependencies", []) if project else TEST_NAMES)
    if pyproject("build-system") or Path("setup.py").exists() or project and Path("src").is_dir():
        wanted += ["--editable", f".[{','.join(extras)}]" if extras else "."]
    elif project:  # an application, which is not itself a package
        wanted += project.get("dependencies", [])
        wanted += [name for extra in extras for name in project["optional-dependencies"][extra]]
    wanted += options("--group", for_tests(pyproject("dependency-groups")))
    for file in requirements_files():
        # Once one requirement has a hash, pip refuses all in that command that have none.
        if "--hash" in read(file):
            pip_install("--requirement", str(file))
        else:
            wanted += ["--requirement", str(file)]
    if wanted:
        pip_install(*wanted)


def activate() -> None:
    """Sets the variables of an activated environment, here and in each later run of its Python."""
    variables = {"VIRTUAL_ENV": sys.prefix, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    if not any(os.path.exists(folder / ".git") for folder in FOLDERS):
        # Without `git: true`, there is no tag to take a version from.
        variables["SETUPTOOLS_SCM_PRETEND_VERSION"] = os.environ.get("SETUPTOOLS_SCM_PRETEND_VERSION", "9999")
    os.environ.update(variables)
    line = f"import os; os.environ.get('VIRTUAL_ENV') == {sys.prefix!a} or os.environ.update({variables!a})\n"
    Path(sysconfig.get_path("purelib"), "sentinel-activate.pth").write_text(line)


def main(tool: str) -> None:
    lock_file = find_lock_file()
    if tool == "ruff":
        pip_install(pinned("ruff", lock_file) or ruff_of_settings() or DEFAULT_RUFF)
        return
    activate()
    # pip trusts the system's certificate authorities, and so should uv.
    os.environ.setdefault("UV_SYSTEM_CERTS", "true")
    lock_name = lock_file and lock_file.name
    if lock_name == "uv.lock":
        install_with_uv(lock_file)
    elif lock_name == "pdm.lock":
        install_from_pdm_lock()
    elif lock_name == "Pipfile.lock":
        install_with_pipenv()
    elif lock_name == "pylock.toml":
        install_from_pylock()
    elif lock_name == "poetry.lock" or pyproject("tool", "poetry"):
        install_with_poetry()
    else:
        install_with_pip()
    if tool == "pytest" and not Path(sysconfig.get_path("scripts"), "pytest").exists():
        pip_install(pinned("pytest", lock_file) or "pytest")


main(sys.argv[1])
