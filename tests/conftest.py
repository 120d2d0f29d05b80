from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Public data that is kept beside the checkout."""
    data = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not data.is_dir():
        pytest.skip("the public data in ../shared/data is absent")
    return data
