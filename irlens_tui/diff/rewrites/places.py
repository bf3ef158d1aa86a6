"""Adds to a diff's rewrites where in the model they are, and where the pass left their like alone."""

from irlens_tui.diff.result import Diff
from irlens_tui.diff.rewrites.grouping import Rewrites
from irlens_tui.diff.rewrites.missed import find_missed
from irlens_tui.diff.rewrites.sites import Site
from irlens_tui.ir.module_path import ModulePath
from irlens_tui.model.cancel import checkpoint


def with_places(rewrites: Rewrites, of_a_pass: bool) -> Rewrites:
    """Fill in each rewrite's `modules`, and its `missed` if the diff shows what a pass did.

    This reads the whole graph, so the browser shows the rewrites first.
    """
    diff = rewrites.diff
    if not diff.new.graph.reader.is_model() and not diff.old.graph.reader.is_model():
        return rewrites
    placed = [
        rewrite._replace(modules=[_module(diff, site) for site in rewrite.sites])
        for rewrite in rewrites.found
    ]
    if of_a_pass and not diff.translates:
        missed = find_missed(rewrites._replace(found=placed))
        placed = [rewrite._replace(missed=places) for rewrite, places in zip(placed, missed, strict=True)]
    return rewrites._replace(found=placed)


def _module(diff: Diff, site: Site) -> ModulePath:
    checkpoint()
    if module := diff.old.module_of_all(site.old):
        return module
    only_edits = {diff.new_partner[statement] for statement in site.new}.issubset(site.old)
    if only_edits and diff.old.placement and diff.old.placement.has_modules:
        return ()  # Its ops stay outside the modules, so the new graph need not be placed as well.
    return diff.new.module_of_all(site.new)
