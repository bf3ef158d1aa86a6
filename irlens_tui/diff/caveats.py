"""What a diff could not see, or had to assume."""

from collections.abc import Iterator

from irlens_tui.dialects import PLAIN
from irlens_tui.dialects.fx.inputs import dynamo_inputs
from irlens_tui.dialects.mlir.bytecode import DIGEST
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Change, Diff, Row


def caveats(diff: Diff) -> Iterator[str]:
    old, new = diff.old, diff.new
    if diff.partial:
        cut = [name for name, side in (("old", old), ("new", new)) if side.parsed.ending == "partial"]
        which = "both texts are" if len(cut) == 2 else f"the {cut[0]} text is"
        yield f"{which} cut off, so they are compared only as far as both go"
    if diff.coarse:
        yield "the texts differ too much for an exact alignment, so some unchanged lines may be marked"
    if new.language is PLAIN and diff.changes:
        yield "this is no known IR, so it is compared line by line, and renumbering counts as a change"
    left_out = new.language.left_out(old.text.content)
    yield from (warning for warning in new.language.left_out(new.text.content) if warning in left_out)
    if diff.changes and all(_differs_only_in_bytecode(diff, row) for row in diff.changes):
        yield "the only difference is in a kernel's bytecode, which cannot be compared op by op"
    if new.dialect.name == "fx" and not diff.changes:
        yield from _renamed_inputs(diff)


def _differs_only_in_bytecode(diff: Diff, row: Row) -> bool:
    if row.change is not Change.ATTRIBUTE or NONE in (row.old, row.new):
        return False
    old, new = diff.old.statements[row.old].key or "", diff.new.statements[row.new].key or ""
    return DIGEST.sub("", old) == DIGEST.sub("", new)


def _renamed_inputs(diff: Diff) -> Iterator[str]:
    """A graph cannot show whether an argument was renamed, or another one of its shape is read instead."""
    names = zip(
        dynamo_inputs(diff.old.parsed).values(), dynamo_inputs(diff.new.parsed).values(), strict=False
    )
    if renamed := [f"{old} → {new}" for old, new in names if old != new]:
        yield f"these inputs are taken as renamed, not replaced: {', '.join(renamed)}"
