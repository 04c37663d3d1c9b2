import os

import pytest

from tests.e2e.rig import Rig

OLD_DSH = os.environ.get("DSH_GUARD_OLD_DSH")


def pytest_generate_tests(metafunc):
    if "line" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("only_on")
        metafunc.parametrize("line", only.args if only else ("0.2", "0.1.5"))


@pytest.fixture
def rig(line, home, tmp_path):
    if line == "0.1.5" and not OLD_DSH:
        pytest.skip("DSH_GUARD_OLD_DSH names no dsh 0.1.5; .ci/run installs one")
    rig = Rig(home, tmp_path, OLD_DSH if line == "0.1.5" else None)
    yield rig
    rig.close()
