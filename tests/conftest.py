from pathlib import Path

import pytest
from browser import CHROMIUM, chromium


@pytest.fixture(scope="session")
def shared_data():
    """Public data that is kept beside the checkout."""
    data = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not data.is_dir():
        pytest.skip("the public data in ../shared/data is absent")
    return data


@pytest.fixture(scope="module")
def browser():
    """Closed after each file, since its event loop would stand in the way of any other."""
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with chromium() as launched:
        yield launched
