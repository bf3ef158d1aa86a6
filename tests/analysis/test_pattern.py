import re

import pytest

from irlens_tui.analysis import pattern
from irlens_tui.analysis.pattern import Pattern, SlowPattern
from tests.helpers import DEMO, cli

LINES = ["T0[iS0{i0}] = f32[8]{1,0} convert(x)", "aaa {e} {i}", "", "%c = bf16[] Convert", "é\N{BULLET}"]


@pytest.mark.parametrize(
    "text",
    [
        *("convert|aaa", "iS0{i0}", "a{3} {e}", "x{i}", r"\]{1,0", "a{,2}", ".*?=", ".*", r"\{i\}", "[{]i"),
        *(".*convert|^$", r"(?i)CONVERT$", r"(?P<n>a)(?P=n)", r"\w\N{BULLET}", r"(?<!f)32"),
    ],
)
@pytest.mark.parametrize("ignore_case", [False, True])
def test_it_matches_what_re_matches(text, ignore_case):
    wanted = {n: line for n, line in enumerate(LINES) if re.search(text, line, re.I if ignore_case else 0)}
    assert Pattern(text, ignore_case).matching(LINES) == wanted


def test_a_pattern_past_its_limit_says_so(monkeypatch):
    monkeypatch.setattr(pattern, "SECONDS_PER_TEXT", 0)
    with pytest.raises(SlowPattern, match="time limit"):
        Pattern(r"(a|aa)+\1b").matching(["a" * 99 + "cb"])


def test_a_leading_wildcard_costs_nothing_on_a_long_constant():
    assert Pattern(".*convert.*bf16").matching(["1.0, " * 200_000 + "bf16 convert"]) == {}


def test_blame_stops_at_the_limit_instead_of_calling_the_text_damaged(monkeypatch):
    monkeypatch.setattr(pattern, "SECONDS_PER_TEXT", -1)
    result = cli("blame", DEMO / "xla", "--find", r"(\w+\s*)+= (\w|\d)+\1never")
    assert (result.code, result.err.count("\n"), "time limit" in result.err) == (2, 1, True)
