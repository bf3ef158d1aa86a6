"""Which colours the terminal can show, and which the user wants."""

from collections.abc import Mapping

COLOUR_SCHEMES = ("dark", "light", "colorblind", "colorblind-light", "16", "none")

_KNOWN_256 = ("256", "alacritty", "ghostty", "kitty", "foot", "wezterm", "direct")
_LIGHT_BACKGROUNDS = ("7", "15")


def has_256_colours(environment: Mapping[str, str]) -> bool:
    """Say whether the terminal has 256 colours. Some TERMs do not say so, and ssh drops COLORTERM."""
    return bool(environment.get("COLORTERM")) or any(
        name in environment.get("TERM", "") for name in _KNOWN_256
    )


def default_scheme(environment: Mapping[str, str]) -> str:
    if "NO_COLOR" in environment:
        return "none"
    if not has_256_colours(environment):
        return "16"
    return "light" if environment.get("COLORFGBG", "").rpartition(";")[2] in _LIGHT_BACKGROUNDS else "dark"
