"""The GPU that a ttgir was made for."""

import re

# ttg.target = "cuda:90"
_TARGET = re.compile(r'\.target"? = "(?:cuda:(\d{2,3})|hip:(gfx\w+))')


def target_in(ttgir: str) -> str | None:
    """Return the target, as in `sm_90` or `gfx942`."""
    target = _TARGET.search(ttgir)
    if target is None:
        return None
    return target[2] or f"sm_{target[1]}"
