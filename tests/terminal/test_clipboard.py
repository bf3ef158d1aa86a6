import base64

from irlens_tui.terminal.clipboard import deliver
from irlens_tui.terminal.safe_text import safe

SSH = {"SSH_TTY": "/dev/pts/0"}


def program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:/usr/bin:/bin"}


def test_only_a_local_program_that_succeeds_justifies_copied(tmp_path):
    local = program(tmp_path, "pbcopy", f"cat > {tmp_path}/got")
    assert deliver(b"text", "auto", local).message == "Copied {}"
    assert (tmp_path / "got").read_text() == "text"
    assert deliver(b"text", "auto", local | SSH).message.startswith("Sent")
    assert deliver(b"text", "auto", program(tmp_path, "pbcopy", "exit 1")).message.startswith("Sent")


def test_a_large_text_is_never_cut_and_also_goes_to_a_file():
    large = deliver(b"x" * 20_000, "auto", SSH)
    huge = deliver(b"x" * 80_000, "auto", SSH)
    assert (base64.b64decode(large.sequence[7:-1]), large.needs_file) == (b"x" * 20_000, True)
    assert (huge.sequence, huge.message, huge.needs_file) == ("", "", True)


def test_set_clipboard_off_is_respected(tmp_path):
    tmux = program(tmp_path, "tmux", f'echo "$@" >> {tmp_path}/calls; echo off')
    delivery = deliver(b"text", "auto", tmux | SSH | {"TMUX": "x"})
    assert (delivery.sequence, "-w" in (tmp_path / "calls").read_text()) == ("", False)
    assert "set-clipboard is off" in delivery.message


def test_controls_become_pictures_of_the_same_length():
    assert safe("a\x1b[2J\x9b\t\u202e\udc80[b]") == "a␛[2J� ��[b]"


def test_tmux_keeps_a_text_over_the_limit_to_itself(tmp_path):
    tmux = program(tmp_path, "tmux", f'echo "$@" >> {tmp_path}/calls; cat > /dev/null')
    delivery = deliver(b"x" * 80_000, "auto", tmux | SSH | {"TMUX": "x"})
    assert (delivery.sequence, "-w" in (tmp_path / "calls").read_text(), delivery.needs_file) == (
        "",
        False,
        True,
    )


def test_a_tmux_inside_another_names_the_setting(tmp_path):
    tmux = program(tmp_path, "tmux", "cat > /dev/null; echo tmux-256color")
    delivery = deliver(b"text", "auto", tmux | SSH | {"TMUX": "x"})
    assert ("set-clipboard on" in delivery.message, delivery.needs_file) == (True, True)
