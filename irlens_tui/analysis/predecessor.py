"""Which statement one was before a step, where the diff's pairing is too slow to ask or does not say."""

from irlens_tui.diff.by_name import pair_by_name
from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Diff
from irlens_tui.diff.rewrites.sites import find_sites
from irlens_tui.workspace.pairs import Pair


def untouched_in_base(pair: Pair, document: Document, statement: int) -> tuple[Document, int] | None:
    """The base's text and the statement's number there, if it is quick to see that the step left it alone."""
    texts = pair.texts() if document.outline else None
    if texts is None or any(text.incomplete or text.excerpt for text in texts):
        return None
    old, new = texts
    if new.content != document.text.content or old.dialect != new.dialect:
        return None
    if old.content == new.content:
        return document, statement
    base = Document(old)
    pairing = pair_by_name(base, document)
    # A text with an outline has a statement for each line.
    line = pairing.untouched_partner(statement) if pairing else NONE
    return None if line == NONE else (base, line)


def rewritten_from(diff: Diff, statement: int) -> int:
    """The one old statement that the pass put this one in the place of, by what it copied; else NONE.

    `while.10` is made anew with fewer operands, or `all-reduce` becomes `all-reduce-start`.
    """
    heritage = diff.new.dialect.heritage
    wanted = heritage(diff.new.statements[statement])
    if wanted is None:
        return NONE
    old, new = diff.old.statements, diff.new.statements
    gone = {
        row.old
        for row in diff.changes
        if row.old != NONE
        and heritage(old[row.old]) == wanted
        and ((partner := diff.old_partner[row.old]) == NONE or heritage(new[partner]) != wanted)
    }
    if len(gone) > 1:  # The layers of a model share their source lines.
        gone &= next((set(site.old) for site in find_sites(diff) if statement in site.new), set())
    return gone.pop() if len(gone) == 1 else NONE
