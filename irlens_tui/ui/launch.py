"""Sets up what Textual reads at import, then makes the app."""

import os
import sys
from typing import TYPE_CHECKING

from irlens_tui.terminal.colours import default_scheme
from irlens_tui.terminal.tty import has_utf8_locale
from irlens_tui.ui.session.settings import Settings
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.ui.app import IrlensApp


def make_app(workspace: Workspace, settings: Settings) -> "IrlensApp":
    scheme = settings.colours or default_scheme(os.environ)
    os.environ |= {"TEXTUAL_ANIMATIONS": "none", "TEXTUAL_THEME": "ansi-dark", "TEXTUAL_FPS": "240"}
    os.environ.setdefault("TEXTUAL_COLOR_SYSTEM", "standard" if scheme in ("16", "none") else "256")
    for name in ("COLUMNS", "LINES"):  # Exported, they would override the terminal's real size.
        os.environ.pop(name, None)
    sys.modules.setdefault("ssl", None)  # type: ignore[arg-type]  # asyncio then does without it, and starts sooner.

    from irlens_tui.ui.app import IrlensApp

    return IrlensApp(workspace, settings._replace(colours=scheme, ascii=not has_utf8_locale(os.environ)))
