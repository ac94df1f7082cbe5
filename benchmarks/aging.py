"""Search time and disk use after many crawls that each edit 1% of a site, beside a fresh index of the same pages."""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

from editable_site import EditableSite, Project, question_about

from supportcrawl import KnowledgeBase

QUESTIONS = 300


def megabytes(path: Path) -> str:
    return f"{sum(file.stat().st_size for file in (path, *path.rglob('*')) if file.is_file()) / 1e6:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--crawls", type=int, default=100)
    options, chance = parser.parse_args(), random.Random(0)
    with EditableSite(options.pages) as site, tempfile.TemporaryDirectory() as folder:
        projects = {name: Project(Path(folder, name), site) for name in ("aged", "fresh")}
        projects["aged"].run("crawl", "site")
        for edition in range(1, options.crawls + 1):
            site.editions |= dict.fromkeys(chance.sample(range(options.pages), options.pages // 100), edition)
            projects["aged"].run("crawl", "site")
        projects["fresh"].run("crawl", "site")
        site.shutdown()
        readers = {name: KnowledgeBase(project.data, project.policies) for name, project in projects.items()}
        times: dict[str, list[float]] = {name: [] for name in projects}
        for _ in range(QUESTIONS):  # in turns, so that other work on the machine slows both alike
            question = question_about(chance.randrange(options.pages))
            for name, reader in readers.items():
                started = time.perf_counter()
                reader.search(question)
                times[name].append((time.perf_counter() - started) * 1000)
        print(
            "| Index | Search p50, ms | p95, ms | Index, MB | Ledger, MB | Raw bytes, MB |\n|---|--:|--:|--:|--:|--:|"
        )
        for name, project in projects.items():
            cuts = statistics.quantiles(times[name], n=20)
            sizes = (megabytes(project.data / part) for part in ("index", "ledger.sqlite", "raw"))
            print(f"| {name} | {cuts[9]:.1f} | {cuts[18]:.1f} | {' | '.join(sizes)} |")


if __name__ == "__main__":
    main()
