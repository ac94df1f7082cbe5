"""Both example sites are crawled once. Each test gets its own copy of the result."""

import shutil

import pytest
from example_sites import HARBOR, PUBLIC_HELP, copy_examples, serve
from helpdesk import Site
from project import Project


@pytest.fixture(scope="session")
def crawled_examples(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("examples"))
    with Site() as harbor, Site() as public_help:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SUPPORTCRAWL_POLICIES", str(project.policies))
            patch.setenv("SUPPORTCRAWL_DATA", str(project.data))
            patch.setenv("HARBOR_TOKEN", "staff-only")
            patch.delenv("SUPPORTCRAWL_MODEL", raising=False)
            serve(harbor, HARBOR)
            serve(public_help, PUBLIC_HELP)
            copy_examples(project.policies, harbor, public_help)
            project.json("crawl", "--all")
        yield project.folder, {"harbor": harbor, "public-help": public_help}


@pytest.fixture
def examples(crawled_examples, project, monkeypatch):
    """A project with the example policies, crawled. `sites` holds their servers, as yet unedited."""
    folder, project.sites = crawled_examples
    shutil.copytree(folder, project.folder, dirs_exist_ok=True)
    serve(project.sites["harbor"], HARBOR)
    serve(project.sites["public-help"], PUBLIC_HELP)
    monkeypatch.setenv("HARBOR_TOKEN", "staff-only")
    return project
