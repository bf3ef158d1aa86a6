"""The command that opens a source line in the user's editor."""

import pytest

from irlens_tui.model.problem import TraceError
from irlens_tui.terminal.editor import editor_command


def test_the_editor_gets_the_path_as_one_argument(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "-c $(x); y.py").touch()
    command = editor_command("-c $(x); y.py", 7, {"EDITOR": "emacs -nw"})
    assert command == ["emacs", "-nw", "+7", str(tmp_path / "-c $(x); y.py")]
    with pytest.raises(TraceError, match="does not exist on this machine"):
        editor_command("elsewhere.py", 7, {})
