"""Finds the files of a folder that a number in their names puts in order: `003_cse.mlir`, `m.6.flow.mlir`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from irlens_tui.model.file_names import uncompressed_name
from irlens_tui.storage.source import Source

_NUMBER = re.compile(r"(?<!\d)\d{1,18}(?![^\W_])")
_MODULE_HASH = re.compile(r"\d+-([0-9a-f]{8,16})-(?:module|function|scc|loop|machine-function)-")
"""LLVM's -ir-dump-directory numbers the passes of each module from the start."""
_BEFORE = re.compile(r"(?i)(?<![a-z])before(?![a-z])")
_COLLECTION = re.compile(r"(?i)(?<![a-z])(?:test|case|testcase|example|sample|repro|bug|issue)[._ -]?$")
"""What stands before the number in files of tests: `test_` or `repro-`."""
_SYMBOL = re.compile(rb'(?:@"?|HloModule )([\w$.]+)')
_OPENING = 1 << 16
_SEPARATORS = "._- "
_FEWEST_NAMED = 3
"""Two files that the user names are two sides, not two steps."""


class Numbered(NamedTuple):
    source: Source
    digits: str
    title: str
    """What follows the number, without the suffix."""

    @property
    def number(self) -> int:
        return int(self.digits)

    @property
    def is_before(self) -> bool:
        """Say whether the file's name shows that it holds the input of a pass."""
        return _BEFORE.search(self.title) is not None and "after" not in self.title.lower()


class Series(NamedTuple):
    folder: str
    stem: str
    """What stands before the number."""

    @property
    def name(self) -> str:
        return self.stem.strip(_SEPARATORS) or os.path.basename(os.path.abspath(self.folder))


def numbered_series(sources: Iterable[Source]) -> dict[Series, list[Numbered]]:
    """Group numbered files into series, each in order.

    Of several numbers in a name, the one that tells the most files apart counts.
    """
    readings = [dict(_readings(source)) for source in sources]
    numbers: defaultdict[Series, set[int]] = defaultdict(set)
    for reading in readings:
        for series, file in reading.items():
            numbers[series].add(file.number)
    files_by_series: defaultdict[Series, list[Numbered]] = defaultdict(list)
    for reading in filter(None, readings):
        series = max(reading, key=lambda series: len(numbers[series]))
        files_by_series[series].append(reading[series])
    counted = {series: files for series, files in files_by_series.items() if _is_counted(series, files)}
    alone = [(series, files[0]) for series, files in files_by_series.items() if len(files) == 1]
    counted = _numbered_last(alone) | counted
    return {
        series: sorted(files, key=lambda file: (file.number, not file.is_before))
        for series, files in counted.items()
    }


def _numbered_last(files: Iterable[tuple[Series, Numbered]]) -> dict[Series, list[Numbered]]:
    """Find series such as `input.8.mlir`, `cse.9.mlir`, `licm.10.mlir`.

    Only an unbroken count tells such numbers from sizes.
    """
    files_by_series: defaultdict[Series, list[Numbered]] = defaultdict(list)
    for series, file in files:
        if not file.title:
            files_by_series[Series(series.folder, "")].append(
                file._replace(title=series.stem.strip(_SEPARATORS))
            )
    return {series: members for series, members in files_by_series.items() if _counts_without_gap(members)}


def _counts_without_gap(files: Sequence[Numbered]) -> bool:
    numbers = sorted(file.number for file in files)
    return len(numbers) >= _FEWEST_NAMED and all(b == a + 1 for a, b in pairwise(numbers))


def are_separate_programs(series: Series, files: Sequence[Numbered]) -> bool:
    """Say whether the files are numbered tests or examples, and not the steps of one program."""
    has_titles = any(file.title for file in files)
    if not has_titles and _COLLECTION.search(series.stem):
        return True
    if has_titles and len(files) == 2:  # One pass may rename everything, but not each of several.
        return False
    symbols = (set(_SYMBOL.findall(file.source.peek(_OPENING))) for file in files)
    return all(one and other and one.isdisjoint(other) for one, other in pairwise(symbols))


def _readings(source: Source) -> Iterable[tuple[Series, Numbered]]:
    name = re.sub(r"\.[A-Za-z]\w*$", "", uncompressed_name(source.name))
    module = _MODULE_HASH.match(name)
    for number in _NUMBER.finditer(name):
        series = Series(source.folder, module[1] if module else name[: number.start()])
        yield series, Numbered(source, number[0], name[number.end() :].strip(_SEPARATORS))
        if module:
            return


def _is_counted(series: Series, files: list[Numbered]) -> bool:
    """Say whether the numbers count the files, as those of `matmul_f16` and `matmul_f32` do not."""
    if len(files) < (_FEWEST_NAMED if any(file.source.explicit for file in files) else 2):
        return False
    numbers = sorted({file.number for file in files})
    if len(numbers) == 1:
        return sum(file.is_before for file in files) == 1 and len(files) == 2
    is_padded = files[0].digits.startswith("0")
    return not series.stem or is_padded or any(b == a + 1 for a, b in pairwise(numbers))
