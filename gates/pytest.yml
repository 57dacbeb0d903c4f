version: "1"
argv: [python3, -m, pytest, --junitxml=junit.xml]
junit: [junit.xml]
skip_exit_codes: [5]
