import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent

# Tests run in parallel processes, where each library's own threads would only fight for the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Real data sets whose licenses keep them out of the repository."""
    folder = Path(os.environ.get("REPORTGEN_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the real data sets; set REPORTGEN_TEST_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "example_configs"
