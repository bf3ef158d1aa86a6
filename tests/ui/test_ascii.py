import ast

from irlens_tui.ui.kit.ascii import ASCII_FOR, to_ascii
from tests.helpers import ROOT


def test_every_mark_that_the_browser_draws_has_an_ascii_form():
    paths = [
        path for part in ("ui", "views", "report") for path in (ROOT / "irlens_tui" / part).rglob("*.py")
    ]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    assert {mark for text in texts for mark in text if not mark.isascii()} <= set(ASCII_FOR)


def test_other_characters_keep_their_width():
    assert to_ascii("a ▸ 核é") == "a > ???"
