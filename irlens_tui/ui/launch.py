"""Sets up what Textual reads at import, then makes the app."""

import os
import sys
from types import ModuleType
from typing import TYPE_CHECKING

from irlens_tui.terminal.colours import default_scheme
from irlens_tui.terminal.tty import has_utf8_locale
from irlens_tui.ui.session.settings import Settings
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.ui.app import IrlensApp


class _NoPalette(ModuleType):
    """Stands in for `textual.command`. Textual imports classes from it, but the app has no palette."""

    def __getattr__(self, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        return type(name, (), {"is_open": lambda app: False})


def _skip_unused_imports() -> None:
    """Keep Textual from importing its command palette, and asyncio TLS. They are a tenth of their start."""
    sys.modules.setdefault("textual.command", _NoPalette("textual.command"))
    sys.modules.setdefault("ssl", None)  # type: ignore[arg-type]


def make_app(workspace: Workspace, settings: Settings) -> "IrlensApp":
    scheme = settings.colours or default_scheme(os.environ)
    os.environ |= {"TEXTUAL_ANIMATIONS": "none", "TEXTUAL_THEME": "ansi-dark", "TEXTUAL_FPS": "240"}
    os.environ.setdefault("TEXTUAL_COLOR_SYSTEM", "standard" if scheme in ("16", "none") else "256")
    for name in ("COLUMNS", "LINES"):  # Exported, they would override the terminal's real size.
        os.environ.pop(name, None)
    _skip_unused_imports()

    from irlens_tui.ui.app import IrlensApp

    return IrlensApp(workspace, settings._replace(colours=scheme, ascii=not has_utf8_locale(os.environ)))
