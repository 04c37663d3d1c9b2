import os
from pathlib import Path

import pytest

from tests.e2e.early import EARLY_LINES, EarlyRig
from tests.e2e.rig import Rig

OLD_DSH = os.environ.get("DSH_GUARD_OLD_DSH")
"""A folder that `.ci/old-dsh` has filled, with an environment for each older line."""


def pytest_generate_tests(metafunc):
    if "line" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("only_on")
        early = EARLY_LINES if metafunc.definition.get_closest_marker("also_early") else ()
        metafunc.parametrize("line", only.args if only else ("0.2", "0.1.5", *early))


@pytest.fixture
def rig(line, home, tmp_path):
    if line != "0.2" and not OLD_DSH:
        pytest.skip(f"DSH_GUARD_OLD_DSH names no folder with dsh {line}; .ci/old-dsh makes one")
    if line in EARLY_LINES:
        rig = EarlyRig(home, tmp_path, Path(OLD_DSH, line))
    else:
        rig = Rig(home, tmp_path, None if line == "0.2" else str(Path(OLD_DSH, line, "bin", "dsh")))
    yield rig
    rig.close()
