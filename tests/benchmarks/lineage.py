"""Measures how often a line's history is false, and how often it reaches the line's origin.

    python -m tests.benchmarks.lineage FOLDER [fx hlo mlir llvm] [--lines 500] [--hidden] [--show 5]

`record_models.py` makes the folder. The oracle is what the compilers recorded. A link between two rows is
false if their source locations or scopes differ, or if Inductor's provenance map names another Dynamo op.
"Created" is false if the step's input had the same statement from the same origin, and lost it.
With `--hidden`, the history is found with all locations and scopes hidden, and judged with them.
"""

import argparse
import functools
import gc
import json
import random
from collections import Counter
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from unittest import mock

from irlens_tui.analysis.lineage.history import document_of, history, step_map_of
from irlens_tui.analysis.lineage.step_map import CREATED, TRAIL_ENDS, StepMap
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.dialects.hlo.ops import HloOps
from irlens_tui.dialects.mlir.ops import MlirOps
from irlens_tui.diff.document import Document
from irlens_tui.ir.graph import Role
from tests.helpers import opened

RECORDINGS = {
    "fx": ["llama", "gpt2", "t5"],
    "hlo": ["flax"],
    "mlir": ["iree.log"],
    "llvm": ["enough.log", "gznorm.log"],
}
SAMPLED_STEPS = 4
"""Lines are drawn from this many steps of a recording's later half, which include its last."""


def provenance_hidden():
    hiding = ExitStack()
    hiding.enter_context(mock.patch.object(Document, "locations", {}))
    for reader in (HloOps, MlirOps):
        hiding.enter_context(mock.patch.object(reader, "scope", lambda *_: ""))
    return hiding


class Oracle:
    def __init__(self, workspace):
        self.workspace = workspace
        self.documents = {}
        self.dynamo_ops = {}
        for entry in workspace.tree.walk():
            if entry.node.name == "inductor_provenance_tracking_node_mappings":
                self.dynamo_ops = json.loads(entry.node.text().content)["postToPre"]

    def document(self, entry):
        if entry not in self.documents:
            self.documents[entry] = Document(entry.node.text())
        return self.documents[entry]

    def op(self, event):
        document = self.document(event.entry)
        return document.graph.op_at(document.parsed.at_line(event.line))

    def fault(self, step, op, events):
        """Describe what is false in a history. Return "" if nothing is."""
        located = [each for each in (*map(self.op, events), op) if each.frames or each.scope]
        for earlier, later in pairwise(located):
            if not same_origin(earlier, later):
                return f"{earlier.statement.text.strip()}\n    is linked to {later.statement.text.strip()}"
        first = events[0]
        if step.node.name == "inductor_post_grad_graph" and first.entry.node.name == "dynamo_output_graph":
            recorded = self.dynamo_ops.get(next(iter(op.statement.defs), None))
            named = self.op(first)
            # The map credits the parts of a tuple to the op that made it.
            names = [*named.statement.defs, *(named.statement.uses if named.name == "getitem" else ())]
            if recorded and set(recorded).isdisjoint(names):
                return f"{op.statement.defs[0]} is from {recorded}, not {first.text}"
        if first.change == CREATED and self.was_there(first):
            return f"{first.entry.id} did not create {first.text}"
        return ""

    def was_there(self, event):
        op = self.op(event)
        base = self.workspace.blame_pair(event.entry).old_text
        if base is None or not op.frames:
            return False
        before, after = (
            sum(other.form == op.form and other.frames == op.frames for other in graph.named(op.name))
            for graph in (Document(base()).graph, op.graph)
        )
        return before >= after


def same_origin(earlier, later):
    """Inlining puts the caller's frames and scope in front, so only the ends are compared."""
    shared = min(len(earlier.frames), len(later.frames))
    if shared and earlier.frames[-shared:] != later.frames[-shared:]:
        return False
    shorter, longer = sorted((earlier.scope, later.scope), key=len)
    return longer.endswith(shorter)


def sample(oracle, language, count):
    steps = [step for step in oracle.workspace.tree.steps() if step.node.text]
    steps = [step for step in steps if step.node.text().dialect == language]
    later = steps[len(steps) // 2 :]
    chosen = later[:: -max(1, len(later) // SAMPLED_STEPS)][:SAMPLED_STEPS]
    lines = [
        (step, op)
        for step in chosen
        for op in oracle.document(step).graph.ops
        if op.name and op.role not in (Role.INPUT, Role.FUNCTION)
    ]
    lines = random.Random(0).sample(lines, min(count, len(lines)))
    return sorted(lines, key=lambda line: line[0].id)


def shared_step_maps():
    known = {}

    def step_map(old, new, *rest):
        return known.setdefault((old.content, new.content), StepMap(old, new, *rest))

    return step_map


def measure(path, language, count, hidden, shown):
    workspace = opened(path)
    oracle = Oracle(workspace)
    lines = sample(oracle, language, count)
    # All the lines go through the same steps, so each is compared only once.
    compare_once = mock.patch(f"{history.__module__}.step_map_of", functools.cache(step_map_of))
    load_once = mock.patch(f"{history.__module__}.document_of", functools.cache(document_of))
    map_once = mock.patch(f"{history.__module__}.StepMap", shared_step_maps())
    with compare_once, load_once, map_once, provenance_hidden() if hidden else ExitStack():
        documents = {step: Document(step.node.text()) for step in {step for step, _ in lines}}
        histories = [history(workspace, step, documents[step], op.index, Unknowns()) for step, op in lines]
    tally = Counter()
    for (step, op), events in zip(lines, histories, strict=True):
        fault = oracle.fault(step, op, events) if events else ""
        is_lost = not events or events[0].change == TRAIL_ENDS
        outcome = "false" if fault else "lost" if is_lost else "followed"
        tally[outcome] += 1
        if outcome != "followed" and tally[outcome] <= shown:
            print(f"{outcome}: {path.name} {step.id}:{op.line + 1} {fault[:500]}")
            for row in events[:3]:
                print(
                    f"    {row.entry.id}:{row.line + 1} {row.change}, {row.evidence.name}: {row.text[:110]}"
                )
    if shown:
        ends = Counter(rows[0].entry.node.name for rows in histories if rows and rows[0].change == TRAIL_ENDS)
        print("Trails end at", ends.most_common(shown))
    return tally


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.lineage", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("languages", nargs="*", default=list(RECORDINGS))
    parser.add_argument("--lines", type=int, default=510, help="for each language")
    parser.add_argument("--hidden", action="store_true")
    parser.add_argument("--show", type=int, default=0, help="print this many false and lost histories")
    arguments = parser.parse_args()
    gc.disable()  # Every step is kept, and searching them all for garbage would take most of the time.
    for language in arguments.languages:
        tally = Counter()
        for name in RECORDINGS[language]:
            count = arguments.lines // len(RECORDINGS[language])
            tally += measure(arguments.folder / name, language, count, arguments.hidden, arguments.show)
        followed = tally["followed"] / tally.total()
        print(f"{language}: {tally.total()} lines, {tally['false']} false, {followed:.1%} followed")


if __name__ == "__main__":
    main()
