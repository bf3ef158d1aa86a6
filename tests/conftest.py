from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from pytest_textual_snapshot import SVGImageExtension

from irlens_tui.model import failure

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

SVGImageExtension.file_extension = "svg"
SVGImageExtension.dirname = classmethod(lambda cls, **_: str(Path(__file__).parent.parent / "snapshots"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Fail a test that met a bug, although the product itself survives one."""
    try:
        return (yield)
    finally:
        bugs = dict(failure.bugs)
        failure.bugs.clear()
        assert not bugs, "\n".join(f"{stack}{advice}" for stack, advice in bugs.items())


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder
