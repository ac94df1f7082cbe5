import pytest
from serving import Api


@pytest.fixture
def api(project):
    """The application on a loopback port, in this process. It stores events, and fetches none."""
    with Api.in_process() as api:
        yield api
