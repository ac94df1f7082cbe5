"""Kill crawls at random moments while a reader asks throughout, and count what was served wrongly or lost.

Before each crawl some pages are edited and one is deleted or brought back. Editions only rise, so a passage is
superseded if an earlier look at the ledger, or an earlier answer, had already shown a later edition of its page.
"""

import argparse
import random
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from editable_site import SECTIONS, EditableSite, Project, question_about

from supportcrawl import KnowledgeBase
from supportcrawl.retrieval.answers import Passage

PAGES, EDITS = 60, 6
DELETABLE = range(6)


def editions_in(passages: Iterable[Passage]) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    for passage in passages:
        for edition, page in re.findall(r"edition (\d+) of guide G(\d+)", passage.text):
            found.setdefault(int(page), []).append(int(edition))
    return found


class Witness:
    def __init__(self, project: Project) -> None:
        self.knowledge = KnowledgeBase(project.data, project.policies)
        self.oldest_allowed = dict.fromkeys(range(PAGES), 0)
        self.faults: Counter[str] = Counter()
        self.answers = 0
        self.done = threading.Event()

    def keep_asking(self) -> None:
        while not self.done.wait(0.02):
            page, allowed = random.randrange(PAGES), dict(self.oldest_allowed)
            try:
                served = editions_in(self.knowledge.search(question_about(page)).passages)
            except Exception as error:
                self.faults[f"search failed: {error}"] += 1
                continue
            self.answers += 1
            self.faults["answers that missed a page"] += page not in served and page not in DELETABLE
            self._judge(served, allowed)

    def look_at_everything(self) -> dict[int, list[int]]:
        allowed = dict(self.oldest_allowed)
        served = editions_in(each.passage for each in self.knowledge.export())
        self.faults["lost pages"] += len(set(range(PAGES)) - set(DELETABLE) - served.keys())
        self.faults["torn pages"] += sum(len(editions) != SECTIONS for editions in served.values())
        self._judge(served, allowed)
        return served

    def _judge(self, served: dict[int, list[int]], allowed: dict[int, int]) -> None:
        for page, editions in served.items():
            self.faults["torn pages"] += len(set(editions)) > 1
            self.faults["superseded or withdrawn passages"] += sum(each < allowed[page] for each in editions)
            self.oldest_allowed[page] = max(self.oldest_allowed[page], *editions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    wanted, chance = parser.parse_args().kills, random.Random(0)
    with EditableSite(PAGES) as site, tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder), site)
        project.run("crawl", "site")
        witness = Witness(project)
        reader = threading.Thread(target=witness.keep_asking, daemon=True)
        reader.start()
        kills = finished = edition = published_then_killed = 0
        span, served = 3.0, witness.look_at_everything()
        while kills < wanted:
            edition += 1
            site.editions |= dict.fromkeys(chance.sample(range(len(DELETABLE), PAGES), EDITS), edition)
            page = chance.choice(DELETABLE)
            site.editions[page] = edition if site.editions[page] is None else None
            started, crawl = time.monotonic(), project.start("crawl", "site")
            # The first fifth of a run is Python starting. A few runs are let finish, to learn how long one takes.
            deadline = started + span * chance.uniform(0.2, 1.1)
            while crawl.poll() is None and (time.monotonic() < deadline or edition % 20 == 1):
                time.sleep(0.005)
            crawl.kill()
            errors = crawl.communicate()[1]
            before, served = served, witness.look_at_everything()
            for gone in before.keys() - served.keys():
                witness.oldest_allowed[gone] = before[gone][0] + 1
            if crawl.returncode < 0:
                kills += 1
                published_then_killed += served != before
            else:
                finished, span = finished + 1, time.monotonic() - started
                witness.faults[f"crawl failed: {errors}" if crawl.returncode else "failed crawls"] += crawl.returncode
        project.run("crawl", "site")
        witness.done.set()
        reader.join()
        current = {page: [number] * SECTIONS for page, number in site.editions.items() if number is not None}
        witness.faults["differences from the site at the end"] += witness.look_at_everything() != current
        project.run("doctor")
        site.shutdown()
    print(
        f"{kills} kills ({published_then_killed} after a change went live), "
        f"{finished} whole crawls, {witness.answers:,} answers"
    )
    for fault, count in witness.faults.items():
        print(f"{fault}: {count}")
    sys.exit(any(witness.faults.values()))


if __name__ == "__main__":
    main()
