"""Who compiled an entry, and how."""

from irlens_tui.workspace.tree import Entry


def producer_of(entry: Entry) -> str:
    """Name the producer, with its version if known, as in `Triton 3.9.0`. This may read the input."""
    name = entry.provenance.producer if entry.provenance else ""
    details = (above.node.details() for above in reversed(entry.lineage()) if above.node.details)
    versions = (each.get(f"{name.lower()}_version") for each in details)
    return f"{name} {next(filter(None, versions), '')}".strip() if name else ""


def config_of(entry: Entry) -> str:
    """List a kernel's settings, as in `warps=4 stages=3 BM=64`."""
    traits = next((above.node.traits() for above in reversed(entry.lineage()) if above.node.traits), {})
    return " ".join(f"{name}={value}" for name, value in traits.items())
