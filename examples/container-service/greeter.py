"""A small HTTP service that can say which commit it was built from."""

import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def answer(path: str) -> tuple[int, str]:
    if path == "/version":
        return 200, os.environ["COMMIT"]
    if path == "/healthz":
        return 200, "ok"
    if path.startswith("/greet/"):
        return 200, f"Hello, {path.removeprefix('/greet/')}!"
    return 404, "not found"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        status, text = answer(self.path)
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("", 8000), Handler).serve_forever()
