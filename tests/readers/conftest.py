import pytest

from tests.helpers import DATA, unpack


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
