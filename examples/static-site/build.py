"""Writes the site to dist/: build.py COMMIT"""

import sys
from pathlib import Path

HEAD = '<!doctype html>\n<meta charset="utf-8">\n<title>Example</title>\n'

dist = Path("dist")
dist.mkdir(exist_ok=True)
for page in Path("pages").glob("*.html"):
    (dist / page.name).write_text(HEAD + page.read_text("utf-8"), "utf-8")
(dist / "version.txt").write_text(sys.argv[1] + "\n")
