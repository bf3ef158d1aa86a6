"""Copying when a multiplexer runs on the user's own machine, before ssh. A real sshd on loopback."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.helpers import DATA, ROOT
from tests.terminal.pty_terminal import Terminal

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = pytest.mark.skipif(
    not (SSHD and all(map(shutil.which, ("ssh", "tmux", "screen"))))
    or (os.getuid() == 0 and not os.path.isdir("/run/sshd")),
    reason="needs sshd (and for root, its /run/sshd), ssh, tmux and screen",
)


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:  # A socket's path must be short.
        yield name


@pytest.fixture
def ssh(folder):
    """Return the command that opens the browser over ssh."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", f"{folder}/key"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    settings = ["ListenAddress=127.0.0.1", f"AuthorizedKeysFile={folder}/key.pub", "StrictModes=no"]
    server = [SSHD, "-De", "-f", "/dev/null", "-p", port, "-h", f"{folder}/key", "-oPidFile=none"]
    browse = ["env", "LANG=C.UTF-8", f"TMPDIR={folder}", f"XDG_CACHE_HOME={folder}", f"PYTHONPATH={ROOT}"]
    browse += [sys.executable, "-m", "irlens_tui", str(DATA / "triton/norm_before.ndjson.gz")]
    client = ["ssh", "-t", "-F", "/dev/null", "-p", port, "-i", f"{folder}/key", "-oIdentitiesOnly=yes"]
    client += [
        f"-oUserKnownHostsFile={folder}/hosts",
        "-oStrictHostKeyChecking=accept-new",
        "-oBatchMode=yes",
    ]
    with subprocess.Popen([*server, *(f"-o{s}" for s in settings)], stderr=subprocess.PIPE) as daemon:
        try:
            assert any(b"Server listening" in line for line in daemon.stderr)
            yield [*client, "127.0.0.1", shlex.join(browse)]
        finally:
            daemon.kill()


def copy_a_hunk(terminal):
    terminal.wait_for("hunk 1/")
    terminal.send("y")
    terminal.wait_for("Sent ")
    terminal.settle(0.3)


@pytest.mark.parametrize(
    ("setting", "term", "arrives"),
    [
        ("", "tmux-256color", False),
        ("set -s set-clipboard on", "tmux-256color", True),
        ("set -s set-clipboard on", "screen-256color", True),
    ],
)
def test_tmux_then_ssh(folder, ssh, setting, term, arrives):
    Path(folder, "conf").write_text(f"set -g default-terminal {term}\n{setting}\n")
    tmux = ["tmux", "-S", f"{folder}/socket", "-f", f"{folder}/conf"]
    try:
        with Terminal([*tmux, "new", shlex.join(ssh)]) as terminal:
            copy_a_hunk(terminal)
            assert "set-clipboard on" in terminal.text
            written = Path(re.search(r"\S+\.diff", terminal.text)[0]).read_text()
            assert "\n+#blocked = " in written
            assert terminal.clipboard[-1:] == ([written] if arrives else [])
    finally:
        subprocess.run([*tmux, "kill-server"], capture_output=True)


@pytest.mark.parametrize("term", ["screen.xterm-256color", "screen"])
def test_screen_then_ssh(folder, ssh, term):
    screen = ["screen", "-U", "-c", "/dev/null", "-S", "irlens"]
    try:
        with Terminal([*screen, "-T", term, *ssh], SCREENDIR=folder) as terminal:
            copy_a_hunk(terminal)
            assert "\n+#blocked = " in terminal.clipboard[-1]
            assert not re.search(r"[A-Za-z0-9+/]{60}", terminal.text)
    finally:
        subprocess.run([*screen, "-X", "quit"], env={**os.environ, "SCREENDIR": folder}, capture_output=True)
