import pytest

from tests.helpers import DATA, unpack
from tests.readers.test_profile_kineto import trace


@pytest.fixture(scope="session")
def dumps(tmp_path_factory):
    """Unpack the XLA sample folders."""
    folder = tmp_path_factory.mktemp("xla")
    for archive in (DATA / "xla").glob("*.tar.xz"):
        unpack(archive, folder)
    return folder


@pytest.fixture
def write(tmp_path):
    def write(data):
        (tmp_path / "any name").write_bytes(data)
        return tmp_path / "any name"

    return write


@pytest.fixture
def profile(tmp_path):
    """Return a function that writes events as a Kineto trace."""

    def write(*events):
        (tmp_path / "p.json").write_bytes(trace(*events))
        return tmp_path / "p.json"

    return write
