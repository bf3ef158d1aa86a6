"""The header's list of devices."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from irlens_tui.model.records import Peaks
from irlens_tui.readers.json_text import integer, mapping, string
from irlens_tui.readers.profiles.devices import arch_name, data_sheet_peaks


class ListedGpu(NamedTuple):
    arch: str | None = None
    peaks: Peaks | None = None


class Gpus:
    def __init__(self, devices: Iterable[object]) -> None:
        self._by_id = {integer(device.get("id")): _gpu(device) for device in map(mapping, devices)}
        kinds = set(self._by_id.values())
        self._unlisted = kinds.pop() if len(kinds) == 1 else ListedGpu()

    def __bool__(self) -> bool:
        return bool(self._by_id)

    def __getitem__(self, device: int | None) -> ListedGpu:
        """Return the GPU with this number.

        ROCm numbers a kernel's device differently from this list, which matters only if the GPUs differ.
        """
        return self._by_id.get(device, self._unlisted)


def _gpu(device: Mapping[str, Any]) -> ListedGpu:
    name = string(device.get("name"))
    amd = "AMD" in name or device.get("warpSize") == 64 or "maxSharedMemoryPerMultiProcessor" in device
    major = integer(device.get("computeMajor", device.get("major")))
    minor = integer(device.get("computeMinor", device.get("minor")))
    arch = "gfx90a" if "Instinct MI2" in name else arch_name(amd, major, minor)
    return ListedGpu(arch, data_sheet_peaks(name, integer(device.get("totalGlobalMem")) or 0))
