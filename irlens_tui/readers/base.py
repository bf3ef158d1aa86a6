"""What a reader is: it recognises a producer's files, and scans them into nodes and records."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence

from irlens_tui.model.node import RANK, Item, Node
from irlens_tui.storage.line_prefix import Marker
from irlens_tui.storage.source import Source


class Scan(ABC):
    """The reading of one file, or of several that only make sense together."""

    reads_once = False
    producer = ""

    def __init__(self, sources: Sequence[Source], root: Node | None = None) -> None:
        for source in sources:
            source.raw.read_once = self.reads_once
        self.sources = sources
        """The files whose size is this scan's progress, and whose growth calls `read` again."""
        self.root = root
        """A node above all that it yields, such as a rank. It lets the scan wait until that is opened."""

    @abstractmethod
    def read(self) -> Iterator[Iterable[Item]]:
        """Yield batches of what is new since the last call, each after a few milliseconds of work.

        May raise TraceError, which ends the scan and keeps what was yielded.
        """


class MoreScans(list[Scan]):
    """A batch that holds further scans to run, such as that of a rank which starts late in a log."""


class OneShotScan(Scan):
    """For inputs that are read once, whole: a folder's listing, a profile."""

    reads_once = True

    def __init__(
        self,
        batches: Callable[[], Iterable[Iterable[Item]]],
        sources: Sequence[Source] = (),
        root: Node | None = None,
    ) -> None:
        super().__init__(sources, root)
        self._batches: Callable[[], Iterable[Iterable[Item]]] | None = batches

    def read(self) -> Iterator[Iterable[Item]]:
        # A followed file is taken as it is, but a pipe has an end to wait for.
        if self._batches is None or any(source.is_open_pipe for source in self.sources):
            return
        batches = self._batches
        self._batches = None
        yield from batches()


class Reader(ABC):
    """One is made for each workspace, so it may remember what it has seen."""

    producer = ""
    """Who writes its files, as their user calls it."""
    markers: Sequence[Marker] = ()
    """How its logs' telling lines begin. What stands before one may be a prefix that is on every line."""
    reads_job_output = False
    """Its producer prints to the job's own output, so another's trace may stand in the same log."""

    def claims_name(self, source: Source) -> bool:
        """Say whether the path alone shows that the file is this producer's. This must not read the file."""
        return False

    def claims(self, source: Source, window: bytes) -> bool:
        """Say whether `window` shows that the file is this producer's.

        It is the file's first 64 kB. If no reader claims that, later windows are offered too, since a
        program's own output may come first. It can end in mid-line.
        """
        return False

    @abstractmethod
    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        """Plan the reading of the claimed files, quickly. Called again for files that appear later."""


def rank_node(rank: int) -> Node:
    """Return a rank's node. Every reader uses the same one, so that a rank's traces stand together."""
    return Node((RANK, rank), None, f"rank_{rank}", label=f"rank {rank}", order=rank, family=RANK)


def repeated_slug(slug: str, repeat: int) -> str:
    """Number a repeated name as the tree does: `cse`, then `cse~2`."""
    return f"{slug}~{repeat}" if repeat > 1 else slug


def decode(data: bytes) -> str:
    """Decode UTF-8, keeping invalid bytes so that they still differ in a diff and `show` gives them back."""
    return data.decode("utf-8", "surrogateescape")
