"""How much of its time a GPU spent in kernels."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from irlens_tui.model.records import GpuBusy


class BusyTimes:
    def __init__(self) -> None:
        self._times: defaultdict[object, tuple[array[float], array[float]]] = defaultdict(
            lambda: (array("d"), array("d"))
        )

    def of(self, device: object) -> "tuple[array[float], array[float]]":
        """The starts and the ends of its kernels, in microseconds, to be appended to."""
        return self._times[device]

    def records(self, path: str) -> Iterator[GpuBusy]:
        for device, times in self._times.items():
            starts, ends = (array("d", sorted(each)) for each in times)
            if starts and (span := ends[-1] - starts[0]) > 0:
                # Streams overlap. The GPU is idle only where as many kernels have ended as have begun.
                gaps = (start - end for start, end in zip(islice(starts, 1, None), ends, strict=False))
                name = "the GPU" if device is None else f"GPU {device}"
                yield GpuBusy(path, name, span - sum(gap for gap in gaps if gap > 0), span)
