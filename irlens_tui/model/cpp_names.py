"""Turns mangled C++ names, such as `_ZN2at4fillEf`, into the names that their authors wrote."""

import re
from functools import lru_cache

_MANGLED = re.compile(r"(?<!\w)_Z\w{1,4000}(?!\w)")
_BACK_REFERENCE = re.compile(r"[ST][0-9A-Z]{0,3}_")
_MAX_BACK_REFERENCES = 27
"""Each repeats an earlier part, which may repeat others, so a name with many could grow to gigabytes."""
_LEADING_NAMES = re.compile(r"_ZN?[KL]?")
_LENGTH = re.compile(r"[1-9]\d{0,3}")


def demangled(text: str) -> str:
    """Demangle each C++ name in a text. What only looks like one stays as it is."""
    if "_Z" not in text:
        return text
    return _MANGLED.sub(lambda name: _demangled_name(name[0]), text)


@lru_cache(maxsize=4096)
def _demangled_name(name: str) -> str:
    if len(_BACK_REFERENCE.findall(name)) > _MAX_BACK_REFERENCES:
        return _function_alone(name)
    # Most inputs have no such name, and need not wait for the import.
    from pydemumble import demangle  # type: ignore[import-untyped]

    return str(demangle(name)) or name


def _function_alone(name: str) -> str:
    """Return `cutlass::Kernel<…>(…)` for a template that is too large to write out."""
    parts = []
    opening = _LEADING_NAMES.match(name)
    at = opening.end() if opening else 0
    while length := _LENGTH.match(name, at):  # `_ZN7cutlass6KernelI…` gives each part's length before it.
        at = length.end() + int(length[0])
        parts.append(name[length.end() : at])
    if not parts or not name.startswith("I", at):
        return name
    return f"{'::'.join(parts)}<…>(…)"
