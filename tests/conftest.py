import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder with the real input files (`data/`) and independent results (`reference/`)."""
    folder = os.environ.get("COHORTWISE_SHARED")
    if not folder or not Path(folder, "reference").is_dir():
        pytest.skip("set COHORTWISE_SHARED to the folder that holds the real data and reference results")
    return Path(folder).resolve()
