import inspect

import pytest
from helpdesk import Site
from hypothesis import settings
from project import Project
from scrapy.utils.defer import deferred_f_from_coro_f

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Each `async def` test runs on the reactor that pytest-twisted starts."""
    for item in items:
        if inspect.iscoroutinefunction(item.obj):
            item.obj = deferred_f_from_coro_f(item.obj)


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def elsewhere():
    """A server that no policy allows."""
    with Site() as server:
        yield server


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path)
    monkeypatch.setenv("SUPPORTCRAWL_POLICIES", str(project.policies))
    monkeypatch.setenv("SUPPORTCRAWL_DATA", str(project.data))
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "supportcrawl.settings")
    monkeypatch.delenv("SUPPORTCRAWL_MODEL", raising=False)
    return project
