import socket

import pytest
from operator_desk import deposits
from project import rule


@pytest.fixture
def harbor(site, project):
    """A small site with its policy, which is published if the test has joined a fleet."""

    def set_up(**keys):
        site.publish({"deposits": deposits()}, others=2)
        return project.write_policy(**{"allow": [rule(site)]} | keys)

    return set_up


@pytest.fixture
def closed_port():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        yield silent.getsockname()[1]
