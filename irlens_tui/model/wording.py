"""Numbers and values in words, the same on the screen and in the commands."""

import json
from collections.abc import Iterator, Mapping, Sequence

_MAX_DEPTH = 8


def plural(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}es" if noun.endswith(("ch", "ss")) else f"{count:,} {noun}s"


def listed(words: Sequence[str]) -> str:
    """Join words as in "a, b and c"."""
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def first_few(words: Sequence[str], most: int) -> str:
    """Join the first words and count the rest, as in "a, b and 7 more"."""
    if len(words) <= most:
        return ", ".join(words)
    return f"{', '.join(words[:most])} and {len(words) - most:,} more"


def duration(microseconds: float) -> str:
    for unit, size in (("s", 1e6), ("ms", 1e3)):
        if abs(microseconds) >= size:
            return f"{number(microseconds / size)} {unit}"
    return f"{number(microseconds)} µs"


def size(count: float) -> str:
    for unit, scale in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if abs(count) >= scale:
            return f"{count / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{count:g} B"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or isinstance(value, int) else f"{value:.3g}"


def value_text(value: object) -> str:
    return str(value) if type(value) in (str, int) else json.dumps(value, ensure_ascii=False, default=str)


def flattened(details: Mapping[str, object], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    for name, value in details.items():
        if isinstance(value, Mapping) and value and depth < _MAX_DEPTH:
            yield from flattened(value, f"{prefix}{name}{': ' if ' ' in name else '.'}", depth + 1)
        elif (
            isinstance(value, list) and value and all(isinstance(item, str) and " " in item for item in value)
        ):
            yield f"{prefix}{name}", "\n".join(value)  # sentences
        else:
            yield f"{prefix}{name}", value_text(value)


def rank_list(ranks: Sequence[int]) -> str:
    """Name ranks in few words, as in "rank 1" and "ranks 0, 2-511"."""
    if len(ranks) == 1:
        return f"rank {ranks[0]}"
    return f"ranks {number_ranges(ranks)}"


def number_ranges(numbers: Sequence[int]) -> str:
    """Write rising numbers as in "0-16, 18, 20-31"."""
    runs: list[list[int]] = []
    for each in numbers:
        if runs and each == runs[-1][-1] + 1:
            runs[-1].append(each)
        else:
            runs.append([each])
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
