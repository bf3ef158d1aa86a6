"""A failed step as Markdown, ready to paste into an issue of its compiler."""

from collections.abc import Iterator, Mapping

from irlens_tui.diff.document import Document
from irlens_tui.model.recording import Manifest
from irlens_tui.model.text import Text
from irlens_tui.report.rewrites import fenced
from irlens_tui.terminal.safe_text import safe
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_NOT_RECORDED = "not recorded"


def has_failed(entry: Entry) -> bool:
    return entry.node.kind == "step" and "failed" in entry.node.marks


def bug_report(workspace: Workspace, entry: Entry) -> str:
    """Give the versions, target, pipeline, error and input IR. This is too slow for the UI thread."""
    details = _details_around(entry)
    load_input = workspace.blame_pair(entry).old_text or entry.node.text
    given = Document(load_input() if load_input else Text(""))
    errors = filter(None, (entry.node.note, details.get("error")))
    facts = {
        "Pass": entry.node.name,
        "Versions": ", ".join(_versions(workspace, details)),
        "Target": given.language.gpu_target(given.text.content) or details.get("arch"),
        "Pipeline": details.get("pipeline") or ", ".join(_passes_up_to(entry)),
        "Error": " ".join(map(str, errors)),
    }
    summary = "".join(f"{name}: {safe(str(value or _NOT_RECORDED))}\n" for name, value in facts.items())
    code = "".join(f"{safe(line)}\n" for line in given.text.content.rstrip().split("\n"))
    folded = f"<details><summary>Input IR</summary>\n\n{fenced(code, given.language.name)}\n\n</details>"
    return f"{fenced(summary)}\n\n{folded}\n"


def _details_around(entry: Entry) -> dict[str, object]:
    details: dict[str, object] = {}
    for around in entry.lineage():
        if around.node.details:
            details.update(around.node.details())
    return details


def _versions(workspace: Workspace, details: Mapping[str, object]) -> Iterator[str]:
    versions = {"triton": details.get("triton_version")}
    for manifest in workspace.facts.of(Manifest):
        versions.update(manifest.packages)
    return (f"{package} {version}" for package, version in versions.items() if version)


def _passes_up_to(entry: Entry) -> list[str]:
    siblings = entry.parent.children if entry.parent else [entry]
    return [step.node.name for step in siblings[: siblings.index(entry) + 1] if step.node.kind == "step"]
