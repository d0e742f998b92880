import contextlib

import pytest

from fleets import Fleet


@pytest.fixture
def start(tmp_path_factory):
    """start(InfluxDB, ...) runs that server in a new directory, until the test ends."""
    with contextlib.ExitStack() as servers:
        yield lambda server, *args, **kwargs: servers.enter_context(
            server(tmp_path_factory.mktemp("server"), *args, **kwargs))


@pytest.fixture
def fleet(start):
    return start(Fleet)
