import pytest

from irlens_tui.analysis.occupancy import occupancy
from tests.helpers import expected, needs_corpus


@needs_corpus
def test_blocks_equal_those_of_nvidias_calculator():
    vectors = expected("profiles")["occupancy_vectors"]["rows"]
    assert [[sm, *inputs, occupancy(f"sm_{sm}", *inputs).blocks] for sm, *inputs, _ in vectors] == vectors


@pytest.mark.parametrize(
    ("launch", "percent", "limiter"),
    [
        (("sm_90", 128, 16, 0), 100, "threads"),
        (("sm_90a", 96, 72, 4224), 42.1875, "registers"),
        (("sm_90", 128, 32, 100_000), 12.5, "shared memory"),
        (("sm_80", 100, 16, 0), 100, "threads"),
        (("sm_103", 256, 64, 0), 50, "registers"),
        (("sm_110", 32, 16, 0), 50, "blocks"),
        (("sm_121", 128, 32, 49_000), 100 / 6, "shared memory"),
        (("sm_75", 32, 16, 0), 50, "blocks"),
        (("sm_70", 1024, 72, 0), 0, "registers"),
    ],
)
def test_the_smallest_term_is_the_limiter(launch, percent, limiter):
    assert occupancy(*launch)[:2] == (percent, limiter)


@pytest.mark.parametrize(
    "launch",
    [
        ("gfx942", 256, 32, 0),
        ("sm_61", 256, 32, 0),
        (None, 256, 32, 0),
        ("sm_90", 256, None, 0),
        ("sm_90", 0, 32, 0),
    ],
)
def test_nothing_is_guessed(launch):
    assert occupancy(*launch) is None
