"""Edits to the user's source, from whole files and from the lines that a graph quotes."""

from irlens_tui.analysis.summary.sources import SourceEdit, edits_in_frames, edits_in_text
from irlens_tui.diff.comparison import compare_texts
from irlens_tui.model.text import Text


def graph(*lines):
    """Make an FX graph with one op for each pair of a line's number and its function."""
    body = "".join(
        f"        # File: /p/m.py:{number} in forward, code: x = x.{op}()\n        v{at + 1} = v{at}.{op}()\n"
        for at, (number, op) in enumerate(lines)
    )
    content = f"class G(torch.nn.Module):\n    def forward(self, v0):\n{body}        return v{len(lines)}\n"
    return lambda: Text(content, "fx")


def quoted_edits(old, new):
    return edits_in_frames(compare_texts(graph(*old), graph(*new)).diff)


def test_lines_that_only_moved_are_no_edit():
    edits = quoted_edits([(1, "abs"), (2, "sin"), (3, "neg")], [(5, "abs"), (6, "cos"), (7, "neg")])
    assert edits == [SourceEdit("/p/m.py", 6, ("x = x.sin()",), ("x = x.cos()",))]


def test_another_branch_of_the_same_file_is_no_edit():
    assert quoted_edits([(1, "abs"), (3, "sin"), (6, "neg")], [(1, "abs"), (5, "cos"), (6, "neg")]) == []


def test_a_line_that_pushes_the_next_one_down_was_added():
    edits = quoted_edits([(1, "abs"), (2, "neg")], [(1, "abs"), (2, "cos"), (3, "neg")])
    assert edits == [SourceEdit("/p/m.py", 2, (), ("x = x.cos()",))]


def test_comments_blank_lines_and_line_ends_are_no_edit():
    assert edits_in_text("m.py", "a = 1\nb = 2\n", "# Why.\r\na = 1\r\n\r\nb = 2\r\n") == []


def test_indentation_is_an_edit():
    (edit,) = edits_in_text("m.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n")
    assert edit.line == 3
