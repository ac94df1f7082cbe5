"""Index one site with supportcrawl and with LangChain, as whole processes, and print a Markdown table.

Each pipeline first indexes a site of one page, untimed, which fills its model cache. Then it crawls the site into an
empty index, and crawls it again unchanged.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
import venv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from joblib import cpu_count

from supportcrawl.index.models import DEFAULT_MODEL

HERE = Path(__file__).resolve().parent
PEERS = HERE / "peers"
PEER_ENVIRONMENT = HERE.parent / ".venv-peers"
PEER_PYTHON = PEER_ENVIRONMENT / "bin" / "python"
OURS = "supportcrawl"
PIPELINES = {OURS: OURS, "stock": "LangChain stock", "tuned": "LangChain tuned"}
CRAWLS = ("First", "Unchanged")
WARM_UP_PAGE = """<!doctype html><html lang="en"><title>Change your password</title><main><h1>Change your password</h1>
<p>Open Settings and choose Security. Enter the password that you use now, then the new one twice, and select Save.</p>
<p>You stay signed in on this device. Every other device asks for the new password when it next connects.</p></main>"""


@dataclass(frozen=True)
class Run:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    embedded: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path, help="a folder of .html pages")
    parser.add_argument("--pipelines", nargs="+", choices=PIPELINES, default=list(PIPELINES))
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()
    pages = len(list(options.site.rglob("*.html")))
    if not pages:
        parser.error(f"there is no .html page under {options.site}")
    if set(options.pipelines) != {OURS}:
        install_peers()
    runs = {pipeline: crawl_twice(pipeline, options.site, options.model) for pipeline in options.pipelines}
    print(f"{pages:,} pages, {options.model}, {cpu_count()} {platform.machine()} cores\n")
    print(table(runs))


def install_peers() -> None:
    requirements = PEERS / "requirements.txt"
    installed = PEER_ENVIRONMENT / requirements.name
    if installed.exists() and installed.read_text() == requirements.read_text():
        return
    print(f"Installing the peers into {PEER_ENVIRONMENT}", file=sys.stderr)
    venv.create(PEER_ENVIRONMENT, with_pip=True, symlinks=True)
    # torch goes first and alone, so that pip takes a CPU build where it is offered one.
    torch = next(line for line in requirements.read_text().splitlines() if line.startswith("torch=="))
    for wanted in ([torch], ["--requirement", str(requirements)]):
        subprocess.run([PEER_PYTHON, "-m", "pip", "install", "--quiet", *wanted], check=True, stdout=sys.stderr)
    installed.write_text(requirements.read_text())


def crawl_twice(pipeline: str, site: Path, model: str) -> list[Run]:
    print(f"Running {PIPELINES[pipeline]}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        small_site = Path(scratch) / "small-site"
        small_site.mkdir()
        (small_site / "password.html").write_text(WARM_UP_PAGE)
        with served(small_site) as origin:
            measure(*invocation(pipeline, origin, Path(scratch) / "warm-up", model))
        with served(site) as origin:
            command, environment = invocation(pipeline, origin, Path(scratch) / "timed", model)
            # No pipeline should be timed while it asks the hub for a newer model.
            runs = [measure(command, {**environment, "HF_HUB_OFFLINE": "1"}) for _ in CRAWLS]
    if not runs[0].embedded:
        sys.exit(f"{PIPELINES[pipeline]} embedded nothing, so its time means nothing.")
    return runs


def invocation(pipeline: str, origin: str, folder: Path, model: str) -> tuple[list[str | Path], dict[str, str]]:
    """The command and the environment that index the origin into the folder."""
    folder.mkdir()
    if pipeline != OURS:
        return [PEER_PYTHON, PEERS / f"{pipeline}.py", origin, folder, model], {"ORT_DISABLE_TELEMETRY": "1"}
    (folder / "policies").mkdir()
    (folder / "policies" / "site.yaml").write_text(f'allow: [{{prefix: "{origin}/help/", owner: docs}}]\n')
    return [Path(sys.executable).with_name(OURS), "crawl", "site", "--json"], {
        "SUPPORTCRAWL_POLICIES": str(folder / "policies"),
        "SUPPORTCRAWL_DATA": str(folder / "data"),
        "SUPPORTCRAWL_MODEL": model,
    }


@contextmanager
def served(site: Path) -> Iterator[str]:
    with subprocess.Popen([sys.executable, HERE / "site_server.py", site], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def measure(command: list[str | Path], environment: dict[str, str]) -> Run:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, env={**os.environ, **environment}, stdout=output, stderr=log)
        with memory_samples(process.pid) as samples:
            _, status, usage = os.wait4(process.pid, 0)
            wall_seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        log.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{log.read()[-3000:]}")
        embedded = json.loads(output.readlines()[-1])["embedded"]
    # The kernel knows the exact peak of the largest process; only the samples know the sum over several.
    largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(wall_seconds, usage.ru_utime + usage.ru_stime, max([largest, *samples]), embedded)


@contextmanager
def memory_samples(pid: int) -> Iterator[list[int]]:
    """The resident bytes of a process and all its children, four times a second."""
    root = psutil.Process(pid)
    samples: list[int] = []
    finished = threading.Event()

    def sample() -> None:
        while not finished.wait(0.25):
            with suppress(psutil.NoSuchProcess):
                samples.append(sum(member.memory_info().rss for member in (root, *root.children(recursive=True))))

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        finished.set()


def table(runs: dict[str, list[Run]]) -> str:
    rows = [["Crawl", "Pipeline", "Wall, s", "CPU, s", "Peak, MB", "Chunks embedded"], ["---"] * 2 + ["--:"] * 4]
    if OURS in runs:
        rows[0] += ["Wall, times ours", "CPU, times ours", "Peak, times ours"]
        rows[1] += ["--:"] * 3
    for turn, crawl in enumerate(CRAWLS):
        for pipeline, turns in runs.items():
            run = turns[turn]
            row = [crawl, PIPELINES[pipeline], f"{run.wall_seconds:.1f}", f"{run.cpu_seconds:.1f}"]
            row += [f"{run.peak_bytes / 1e6:,.0f}", f"{run.embedded:,}"]
            if OURS in runs:
                costs = ("wall_seconds", "cpu_seconds", "peak_bytes")
                row += [f"{getattr(run, cost) / getattr(runs[OURS][turn], cost):.2f}" for cost in costs]
            rows.append(row)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    main()
