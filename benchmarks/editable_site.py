"""A help centre on loopback whose pages can be edited and deleted, and a project that crawls it."""

import json
import os
import random
import subprocess
import sys
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path
from typing import Any

SECTIONS = 3
LISTED = 1000  # further pages are only in the sitemap
_THINGS = "invoice lease parcel locker boiler permit deposit badge intercom meter garage balcony".split()  # noqa: SIM905
_ACTIONS = "renew cancel report collect reserve replace transfer inspect".split()  # noqa: SIM905
_PLACES = ["the portal", "the front desk", "the app", "the office", "the kiosk"]


def question_about(page: int) -> str:
    return f"What does guide G{page:05} say?"


class EditableSite(ThreadingHTTPServer):
    """Every chunk names its page and edition. An edition of None is a deleted page."""

    request_queue_size = 128

    def __init__(self, pages: int, *, short: bool = False, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self._parts, self._fill = (range(1), range(0)) if short else (range(SECTIONS), range(3))
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.prefix = f"{self.origin}/help/"
        self.editions: dict[int, int | None] = dict.fromkeys(range(pages), 0)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def html(self, name: str) -> str | None:
        if name == "/sitemap.xml":
            entries = "".join(f"<url><loc>{self.prefix}{page}</loc></url>" for page in self.editions)
            return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
        if not name:
            links = "".join(f'<li><a href="{page}">Guide {page}</a></li>' for page in islice(self.editions, LISTED))
            return f"<html><body><main><h1>All guides</h1><ul>{links}</ul></main></body></html>"
        if not name.isdigit() or (edition := self.editions.get(int(name))) is None:
            return None
        choose = random.Random(name).choice
        sections = "".join(
            f"<h2>Part {part}</h2><p>This is edition {edition} of guide G{int(name):05}. "
            + " ".join(f"You can {choose(_ACTIONS)} your {choose(_THINGS)} at {choose(_PLACES)}." for _ in self._fill)
            for part in self._parts
        )
        return f'<html lang="en"><body><article><h1>Guide G{int(name):05}</h1>{sections}</article></body></html>'

    def handle_error(self, *_: Any) -> None:
        """Killed crawls hang up."""


class _Handler(BaseHTTPRequestHandler):
    server: EditableSite
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        html = self.server.html(self.path.removeprefix("/help/"))
        tag = f'"{zlib.crc32(str(html).encode())}"'
        status = 404 if html is None else 304 if self.headers["If-None-Match"] == tag else 200
        body = html.encode() if html and status == 200 else b""
        self.send_response(status)
        kind = "application/xml" if self.path.endswith(".xml") else "text/html"
        for name, value in (("Content-Type", kind), ("ETag", tag), ("Content-Length", str(len(body)))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


class Project:
    def __init__(self, folder: Path, site: EditableSite, **policy: object) -> None:
        self.policies, self.data = folder / "policies", folder / "data"
        self.policies.mkdir(parents=True)
        (self.policies / "site.yaml").write_text(
            json.dumps({"allow": [{"prefix": site.prefix, "owner": "docs"}]} | policy)
        )
        self._environment = os.environ | {
            "SUPPORTCRAWL_POLICIES": str(self.policies),
            "SUPPORTCRAWL_DATA": str(self.data),
        }

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        command = [sys.executable, "-m", "supportcrawl", *arguments]
        return subprocess.Popen(
            command, env=self._environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def run(self, *arguments: str) -> list[dict[str, Any]]:
        process = self.start(*arguments, "--json")
        output, errors = process.communicate()
        if process.returncode:
            sys.exit(f"supportcrawl {' '.join(arguments)} exited with {process.returncode}:\n{output}{errors}")
        return [json.loads(line) for line in output.splitlines()]
