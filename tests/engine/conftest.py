import pytest

from dsh_guard.engine.host.hosting import EmbeddedEngine
from dsh_guard.engine.protocol import election


@pytest.fixture
def engine(home):
    running = EmbeddedEngine(home, election.claim(home))
    yield running
    running.close()
