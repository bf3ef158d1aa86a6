"""Works out which dumps belong to one run of a pass, which passes another ran, and which one crashed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from irlens_tui.readers.pass_log.dump import Dump
from irlens_tui.readers.pass_log.header import class_name

_HOST = "This pass runs others, and its own edits after that point show in the nested passes below it."
_INCLUDES_NESTED = "This pass runs others, which are listed next, and its diff includes their edits."
_NESTED = "This pass was run by {0}, and the diff includes {0}'s own edits."
_INLINER_LAST = "The inliner's own edits may show in the function passes just before it."
_PERHAPS_NESTED = "If the inliner ran this pass, the diff includes the inliner's own edits."

_ONLY_ADAPTS = (
    "This pass only runs others. An edit here was made by a pass that runs it, and is listed later."
)

_IREE_ADAPTOR = "iree-op-pipeline-adaptor"
_TRITON_HOSTS = {
    "tritongpu-optimize-dot-operands": "canonicalize",
    "nvws-lower-aref": "nvws-assign-stage-phase",
    "convert-warp-specialize-to-llvm": "reconcile-unrealized-casts",
}
"""These run one other pass, and then do most of their own work. A Before log does not show nesting."""


@dataclass(eq=False)
class Pass:
    """One run of a pass, with its input, its result, or both."""

    before: Dump | None = None
    after: Dump | None = None
    host: "Pass | None" = None
    """The pass that ran this one."""
    caveat: str = ""
    resumed_at: list[Dump] = field(default_factory=list)
    """If it ran others and both its dumps are there: the dumps before which only its own code had run."""

    @property
    def first(self) -> Dump:
        dump = self.before or self.after
        assert dump is not None
        return dump


def passes_of(dumps: Sequence[Dump]) -> dict[Dump, Pass]:
    """Map each dump to the run of a pass that it belongs to."""
    passes: dict[Dump, Pass] = {}
    running: defaultdict[str, list[Pass]] = defaultdict(list)
    previous: Pass | None = None
    for dump in dumps:
        name = dump.header.name
        if dump.header.when == "before":
            run = Pass(dump, host=_host_of(dump, previous))
            running[name].append(run)
            if run.host:
                host = run.host.first
                who = "the inliner" if _is_inliner(host) else host.header.name
                run.caveat = _NESTED.format(who)
                run.host.caveat = _HOST
        else:
            run = running[name].pop() if running[name] else Pass()
            run.after = dump
            run.caveat = ""
            if run.before is None and name == _IREE_ADAPTOR:
                run.caveat = _ONLY_ADAPTS
            if run.before is None and _is_inliner(dump):
                # Its dump comes after those of its nested passes, and nothing shows where they began.
                for nested in takewhile(_on_function, reversed(passes)):
                    if passes[nested].caveat == _PERHAPS_NESTED:
                        break  # An earlier inliner has marked the rest.
                    passes[nested].caveat = _PERHAPS_NESTED
                    run.caveat = _INLINER_LAST
        previous = passes[dump] = run
    _find_direct_edits(dumps, passes)
    return passes


def _find_direct_edits(dumps: Sequence[Dump], passes: dict[Dump, Pass]) -> None:
    """Fill in `resumed_at` for each pass whose two dumps enclose those of other passes."""
    hosts: list[Pass] = []
    for dump in dumps:
        run = passes[dump]
        if not (run.before and run.after):
            continue
        if dump is run.before:
            if hosts:
                hosts[-1].resumed_at.append(dump)
            hosts.append(run)
        else:
            hosts.remove(run)
            if run.resumed_at:
                run.resumed_at.append(dump)
                run.caveat = _INCLUDES_NESTED


def ran_inside_lowering(dumps: Sequence[Dump]) -> set[Dump]:
    """Find the dumps of the adaptor that ends IREE's lowering to LLVM. They show that lowering's edits."""
    if any(dump.header.when == "before" for dump in dumps):
        return set()
    adaptors: set[Dump] = set()
    # Threads print the dumps of other functions in between.
    latest: dict[str, Dump] = {}
    for dump in dumps:
        names = {*dump.contents.names, *dump.partial_functions}
        if dump.header.name.startswith("iree-convert-to-"):
            previous = (latest[name] for name in names if name in latest)
            adaptors.update(earlier for earlier in previous if earlier.header.name == _IREE_ADAPTOR)
        latest.update(dict.fromkeys(names, dump))
    return adaptors


def _is_inliner(dump: Dump) -> bool:
    return dump.header.language == "mlir" and dump.header.name.lower().endswith(("inline", "inliner"))


def _on_function(dump: Dump) -> bool:
    return bool(dump.header.target or dump.partial_functions)


def _host_of(dump: Dump, previous: Pass | None) -> Pass | None:
    """Return the pass that ran this one, where a log of inputs shows that."""
    if previous and not previous.after and _TRITON_HOSTS.get(previous.first.header.name) == dump.header.name:
        return previous
    # An inliner runs one clean-up pass on function after function.
    if previous is None or not _on_function(dump):
        return None
    if previous.host and _is_inliner(previous.host.first):
        return previous.host if previous.first.header.name == dump.header.name else None
    return previous if _is_inliner(previous.first) and previous.after is None else None


def crashed_in(dumps: Sequence[Dump]) -> Dump | None:
    """Return the dump of the pass at fault, if the log ends in a crash and shows which that is."""
    contents = dumps[-1].contents
    if not contents.crashed:
        return None
    last = next((dump for dump in reversed(dumps) if dump.header.when != "internal"), dumps[-1])
    if last.header.when != "before":
        return last if last.header.when == "failed" else None
    if contents.blamed:
        return last if class_name(last.header.title) == contents.blamed else None
    # After the last lowering, the fault may as well lie in whatever the program did next.
    return None if last.header.language == "mlir" and last.contents.is_lowered else last
