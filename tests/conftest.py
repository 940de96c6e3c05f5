from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("trompe", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("trompe")


@pytest.fixture(scope="session")
def shared_data():
    """Public levels that lie beside the checkout, and are not part of it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public sample levels are not beside this checkout")
    return folder
