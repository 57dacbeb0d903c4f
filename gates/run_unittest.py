"""Runs the unittest suites of the current folder, and exits 5 if there is none."""

import os
import sys
import unittest

sys.path[0] = os.getcwd()
suite = unittest.TestLoader().discover(".")
# Discovery enters only packages, and a folder of tests often is none.
for folder in ("test", "tests"):
    if os.path.isdir(folder) and not os.path.exists(f"{folder}/__init__.py"):
        suite.addTests(unittest.TestLoader().discover(folder))
if suite.countTestCases() == 0:
    sys.exit(5)
sys.exit(0 if unittest.TextTestRunner().run(suite).wasSuccessful() else 1)
