"""The ids that the first release gave to steps. It divided some MLIR logs into more compilations."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from irlens_tui.model.node import Node
from irlens_tui.readers.base import repeated_slug
from irlens_tui.readers.pass_log.contents import DumpContents
from irlens_tui.readers.pass_log.dump import Dump
from irlens_tui.readers.pass_log.header import Header
from irlens_tui.readers.pass_log.symbols import container_key, is_container, name_in

TRITON_OPENERS = ("inline", "Inliner")


class FormerDivision:
    """It began a compilation at each of Triton's inliners, and at each module unlike the last."""

    def __init__(self) -> None:
        self._repeats: Counter[str] = Counter()
        self._module: DumpContents | None = None
        self._slug = ""

    def begin(self, name: str) -> None:
        self._repeats[name] += 1
        self._slug = repeated_slug(name, self._repeats[name])
        self._module = None

    def place(self, header: Header, contents: DumpContents) -> str:
        """The slug of the compilation that held this dump."""
        if (
            header.language != "mlir"
            or contents.unit != "module"
            or contents.cut
            or header.when == "internal"
        ):
            return self._slug
        if known := self._module:
            restarts = contents.triton and header.name in TRITON_OPENERS and header.when == "before"
            if contents.module and known.module != contents.module and _holds(known, contents.module):
                return self._slug
            is_foreign = known.module != contents.module or (
                known.functions and contents.functions and set(known.functions).isdisjoint(contents.functions)
            )
            if restarts or is_foreign:
                self.begin(contents.module or contents.entry or _first_member(contents))
        self._module = contents
        return self._slug


def _holds(contents: DumpContents, module: str) -> bool:
    return contents.scope is not None and container_key("module", module) in contents.scope.all_keys()


def _first_member(contents: DumpContents) -> str:
    key = next(iter(contents.functions), "module")
    return name_in(key) + "{}" if is_container(key) else key


def with_former_ids(
    nodes: Iterable[Node], dumps: Sequence[Dump], starts: Mapping[int, str]
) -> Iterator[Node]:
    """`starts` has, by the number of its first dump, the slug of each former compilation."""
    slugs = [starts[0]]
    for number in range(1, len(dumps)):
        slugs.append(starts.get(number, slugs[-1]))
    paths: dict[Hashable, str] = {}
    depths: dict[Hashable, int] = {}
    taken: Counter[str] = Counter()
    for node in nodes:
        dump, compilation = dumps[int(node.order)], slugs[int(node.order)]
        above = paths.get(node.parent, "")
        if not above.startswith(f"{compilation}/"):
            above = compilation
        path = f"{above}/{_former_slug(node, dump, compilation.partition('~')[0])}"
        taken[path] += 1
        paths[node.key] = repeated_slug(path, taken[path])
        depths[node.key] = depths.get(node.parent, 0) + 1
        yield node._replace(former_ids=("../" * depths[node.key] + paths[node.key],))


def _former_slug(node: Node, dump: Dump, former_kernel: str) -> str:
    """A pass on a function was named after it, unless the compilation was."""
    slug = (node.slug or node.name).partition("@")[0]
    keys = () if dump.contents.unit == "module" else dump.contents.functions
    functions = tuple(filter(None, map(name_in, keys)))
    return f"{slug}@{','.join(functions[:2])}" if functions and functions != (former_kernel,) else slug
