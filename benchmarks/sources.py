"""Sync a Zendesk help centre of short articles twice, from a local server that pages as Zendesk does."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from crawl import measure
from desk_apis import TOKEN, ZendeskApi, write_desk_policy
from project import Project

from supportcrawl import KnowledgeBase


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=12_000)
    count = parser.parse_args().articles
    with ZendeskApi() as api, tempfile.TemporaryDirectory() as folder:
        listed = {api.put(n, text=f"Locker {n} is on floor {n % 9 + 1}.") for n in range(1, count + 1)}
        project = Project(Path(folder))
        write_desk_policy(project, api)
        variables = {"SUPPORTCRAWL_POLICIES": project.policies, "SUPPORTCRAWL_DATA": project.data, "DESK_TOKEN": TOKEN}
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        for sync in ("first", "second"):
            api.seen.clear()
            run = measure([sys.executable, "-m", "supportcrawl", "crawl", "harbor", "--json"], environment)
            served = {each.passage.url for each in KnowledgeBase(project.data, project.policies).export()}
            print(f"{sync} sync: {len(served):,} of {count:,} articles served, {len(api.seen)} requests, {run}")
            if served != listed:
                sys.exit("The articles served are not those listed.")


if __name__ == "__main__":
    main()
