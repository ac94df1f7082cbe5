"""Crawl a site whose every page needs the browser, and print the memory of the whole process tree as it goes.

Memory is the sum of proportional set sizes, which counts what Chromium's processes share only once. Needs Linux.
"""

import argparse
import json
import os
import platform
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import psutil

STRETCHES = 5
PARTS = ("Crawler", "Driver", "Chromium")
SHELL = '<!doctype html><html lang="en"><title>Help</title><div id="root"></div><script src="/app.js"></script></html>'
# About 500 kB of code, as a framework would bring, and a heap that a page left open would keep.
BUNDLE = "".join(f"function part{n}(a) {{ return a.map(x => x * {n}).join() }}\n" for n in range(9000)) + (
    "globalThis.state = Array.from({length: 100000}, (_, n) => ({n}));"
    "fetch('/api' + location.pathname).then(answer => answer.json()).then(html => { root.innerHTML = html })"
)
WORDS = ("account", "invoice", "device", "export", "plan", "member", "change", "open", "choose", "save", "the", "your")


class App(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, pages: int) -> None:
        super().__init__(("127.0.0.1", 0), AppHandler)
        self.origin, self.pages = f"http://127.0.0.1:{self.server_port}", pages
        self.requests: Counter[str] = Counter()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, path: str) -> tuple[str, str] | None:
        section = path.split("/")[1]
        self.requests[section] += 1
        if section == "sitemap.xml":
            urls = "".join(f"<url><loc>{self.origin}/help/{n}</loc></url>" for n in range(1, self.pages))
            return "application/xml", f"<urlset>{urls}</urlset>"
        if section == "api":
            choose = random.Random(path).choices
            body = "".join(f"<p>{' '.join(choose(WORDS, k=30)).capitalize()}.</p>" for _ in range(4))
            return "application/json", json.dumps(f"<main><article><h1>Article {path}</h1>{body}</article></main>")
        return {"help": ("text/html", SHELL), "app.js": ("text/javascript", BUNDLE)}.get(section)


class AppHandler(BaseHTTPRequestHandler):
    server: App

    def do_GET(self) -> None:
        if not (answer := self.server.answer(self.path)):
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", answer[0])
        self.send_header("Content-Length", str(len(answer[1])))
        self.end_headers()
        self.wfile.write(answer[1].encode())
        return None

    def log_message(self, *_: Any) -> None:
        """The table is the only output."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=500)
    pages = parser.parse_args().pages
    app, started, cpu_seconds = App(pages), time.perf_counter(), 0.0
    samples: list[list[Counter[str]]] = [[] for _ in range(STRETCHES)]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        Path(folder, "app.yaml").write_text(f'allow: [{{prefix: "{app.origin}/help/", owner: docs}}]\n')
        environment = os.environ | {"SUPPORTCRAWL_POLICIES": folder, "SUPPORTCRAWL_DATA": f"{folder}/data"}
        command = [sys.executable, "-m", "supportcrawl", "crawl", "app", "--json"]
        with subprocess.Popen(command, env=environment, stdout=output) as crawl:
            while crawl.poll() is None:
                if 0 < (rendered := app.requests["api"]) < pages:
                    samples[rendered * STRETCHES // pages].append(memory_of(crawl.pid))
                cpu_seconds = max(cpu_seconds, cpu_seconds_of(crawl.pid))
                time.sleep(1)
        output.seek(0)
        summary = json.load(output)
    if summary["accepted"] != pages:
        sys.exit(f"Not every page was indexed, so the figures mean nothing: {summary}")
    print(f"{pages:,} pages in {time.perf_counter() - started:.0f} s on {os.cpu_count()} {platform.machine()} cores")
    print(f"CPU: {cpu_seconds:.0f} s. Requests for the bundle: {app.requests['app.js']}\n")
    print(table(samples, pages))


def tree_of(pid: int) -> list[psutil.Process]:
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


def cpu_seconds_of(pid: int) -> float:
    """A process that has ended is counted with its parent."""
    seconds = 0.0
    for process in tree_of(pid):
        with suppress(psutil.Error):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def memory_of(pid: int) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for process in tree_of(pid):
        with suppress(psutil.Error):
            part = "Crawler" if process.pid == pid else "Driver" if process.ppid() == pid else "Chromium"
            sizes[part] += process.memory_full_info().pss
    return sizes


def table(samples: list[list[Counter[str]]], pages: int) -> str:
    rows = [["Pages", *PARTS, "Whole tree", "Peak"], ["---"] + ["--:"] * (len(PARTS) + 2)]
    for number, stretch in enumerate(samples):
        totals = [sample.total() for sample in stretch] or [0]
        parts = [statistics.median([sample[part] for sample in stretch] or [0]) for part in PARTS]
        sizes = (f"{size / 1e6:,.0f}" for size in (*parts, statistics.median(totals), max(totals)))
        rows.append([f"{number * pages // STRETCHES + 1}–{(number + 1) * pages // STRETCHES}", *sizes])
    return "Median MB:\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    main()
