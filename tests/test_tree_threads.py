"""The tree grows on one thread while others read it. Each test forces one unlucky order."""

import threading

from irlens_tui.model.node import Node
from irlens_tui.workspace.run import Run


def test_a_child_that_arrives_during_a_sort_is_kept():
    workspace = Run(())
    scan = threading.Thread(target=workspace.tree.merge, args=([Node("c", None, "c", order=3)],))

    class Interrupting(int):
        def __lt__(self, other):
            if scan.ident is None:
                scan.start()
                scan.join(0.05)
            return int(self) < other

    workspace.tree.merge([Node("b", None, "b", order=2), Node("a", None, "a", order=Interrupting(1))])
    assert workspace.tree.root.children
    scan.join()
    assert [entry.id for entry in workspace.tree.root.children] == ["a", "b", "c"]


def test_a_slow_reader_does_not_undo_newer_children():
    workspace = Run(())
    first = Node("a", "top", "a")
    second = Node("b", "top", "b")

    def overtaken():
        workspace.tree.merge([Node("top", None, "top", children=lambda: [first, second])])
        workspace.tree.children(top)
        return [first]

    (top,) = workspace.tree.merge([Node("top", None, "top", children=overtaken)])
    workspace.tree.children(top)
    assert [entry.id for entry in workspace.tree.children(top)] == ["top/a", "top/b"]
