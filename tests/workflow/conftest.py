import pytest
from workflow_runs import Study


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A study that has been run, and that no test may change."""
    return Study.simulate(tmp_path_factory.mktemp("finished")).run()


@pytest.fixture
def study(finished, tmp_path):
    """A copy of it, results included."""
    return finished.copy(tmp_path / "study")


@pytest.fixture
def new_study(finished, tmp_path):
    """A copy of its inputs alone."""
    return finished.copy(tmp_path / "new", results=False)
