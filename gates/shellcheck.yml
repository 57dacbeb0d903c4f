# Lints *.sh, *.bash, and executables whose first line names a shell that ShellCheck knows.
# Needs shellcheck on PATH, as on GitHub's runners and in the image koalaman/shellcheck-alpine.
version: "1"
setup: [[shellcheck, --version]] # with no script to lint, nothing else would miss it
argv: [
  find, ., -name, node_modules, -prune, -o, -type, f,
  "(", -name, "*.sh", -o, -name, "*.bash", -o,
  -perm, "-100", -exec, awk, '{ shell = /^#!.*[\/ ](ba|da|k)?sh( |$)/; exit } END { exit !shell }', "{}", ";", ")",
  -exec, shellcheck, --external-sources, "{}", +,
]
