import os

import pytest
from helpdesk import Site
from project import Project

from supportcrawl import KnowledgeBase


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """A site and a project for a whole module. Call it with policies by name: it crawls them, and opens the result."""
    project = Project(tmp_path_factory.mktemp("retrieval"))
    places = {"SUPPORTCRAWL_POLICIES": str(project.policies), "SUPPORTCRAWL_DATA": str(project.data)}

    def crawl(**policies):
        for name, keys in policies.items():
            project.write_policy(name, **keys)
            [run] = project.json("crawl", name, env=os.environ | places)
            assert not run["quarantined"]
        return KnowledgeBase(project.data, project.policies)

    with Site() as crawl.site:
        crawl.project, crawl.env = project, os.environ | places
        yield crawl
