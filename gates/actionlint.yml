# Lints .github/workflows. Needs actionlint on PATH, as in the image rhysd/actionlint.
version: "1"
# actionlint finds the project by this folder, which a gate's copy of the source lacks.
setup: [[mkdir, -p, .git]]
argv: [actionlint]
