import pytest

from dsh_guard.engine.host import election
from dsh_guard.engine.host.hosting import EmbeddedEngine


@pytest.fixture
def engine(home):
    running = EmbeddedEngine(home, election.claim(home))
    yield running
    running.close()
