"""Serve a folder of pages under /help/ on loopback, as a static host would: `python site_server.py FOLDER`.

Pages carry Last-Modified and answer conditional requests. /sitemap.xml lists every .html file.
The first line of output is the origin.
"""

import sys
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote


class SiteServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), partial(PageHandler, directory=str(folder)))
        self.origin = f"http://127.0.0.1:{self.server_port}"
        pages = sorted(quote(page.relative_to(folder).as_posix()) for page in folder.rglob("*.html"))
        entries = "".join(f"<url><loc>{self.origin}/help/{page}</loc></url>" for page in pages)
        self.sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'.encode()


class PageHandler(SimpleHTTPRequestHandler):
    server: SiteServer
    protocol_version = "HTTP/1.1"
    # Otherwise each response on a kept connection waits for a delayed acknowledgement.
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        if self.path.startswith("/help/"):
            super().do_GET()
        elif self.path == "/sitemap.xml":
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "application/xml")
            self.send_header("Content-Length", str(len(self.server.sitemap)))
            self.end_headers()
            self.wfile.write(self.server.sitemap)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def translate_path(self, path: str) -> str:
        return super().translate_path(path.removeprefix("/help"))

    def log_message(self, *_: Any) -> None:
        """A line for each request would take CPU time from the pipelines."""


if __name__ == "__main__":
    server = SiteServer(Path(sys.argv[1]))
    print(server.origin, flush=True)
    server.serve_forever()
