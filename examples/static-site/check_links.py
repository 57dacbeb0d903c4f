"""Fails if a page in dist/ links to a file that is not there."""

import re
import sys
from pathlib import Path

broken = [
    f"{page.name} links to {link}, which is missing"
    for page in Path("dist").glob("*.html")
    for link in re.findall(r'href="([^":#]+)"', page.read_text("utf-8"))
    if not (page.parent / link).exists()
]
sys.exit("\n".join(broken) or None)
