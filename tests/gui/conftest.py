from contextlib import closing

import pytest

from dsh_guard.engine.dsh import connection
from tests.engine.fake_bridge import FakeBridge


@pytest.fixture
def user(open_window):
    return open_window()


@pytest.fixture
def bridge(home, user):
    connection.connect(home)
    with closing(FakeBridge(home)) as bridge:
        yield bridge
