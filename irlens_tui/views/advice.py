"""Says what an input lacks, and how to record it with the frameworks that wrote that input."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from irlens_tui.model.node import RANK
from irlens_tui.model.problem import TraceError
from irlens_tui.model.records import Profile
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_FRAMEWORK_OF_DIALECT = {"hlo": "XLA", "jaxpr": "XLA", "fx": "PyTorch"}


class Missing(NamedTuple):
    statement: str
    remedies: Mapping[str, str]
    """By framework, spelt as a reader's `producer`."""

    def explain(self, workspace: Workspace) -> str:
        """Return the statement with the remedies that apply. It may read the input."""
        frameworks = {framework for run in workspace.runs() for framework in _frameworks(run)}
        remedies = [remedy for framework, remedy in self.remedies.items() if framework in frameworks]
        return " ".join([self.statement, *remedies])


def _frameworks(run: Workspace) -> set[str]:
    tops: list[Entry] = []
    for entry in run.tree.root.children:
        tops += entry.children if entry.node.family == RANK else [entry]
    frameworks = {entry.provenance.producer for entry in tops if entry.provenance}
    frameworks |= {profile.framework for profile in run.facts.of(Profile)}
    if not any(frameworks) and tops and tops[0].node.text:  # A bare file has a language, but no producer.
        with suppress(TraceError):  # Opening the text says why it cannot be read.
            frameworks.add(_FRAMEWORK_OF_DIALECT.get(tops[0].node.text().dialect, ""))
    return frameworks
