import io
import tarfile
import tempfile
import zipfile

import pytest

from irlens_tui.storage import archive
from tests.helpers import DATA, cli, opened, records, unpack

HLO = b"HloModule m\nENTRY main {\n  a = f32[4] parameter(0)\n  ROOT n = f32[4] negate(a)\n}\n"


def tar_of(path, files, mode="w:gz"):
    with tarfile.open(path, mode) as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return path


def zip_of(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in files.items():
            packed.writestr(name, data)
    return path


@pytest.mark.parametrize(
    "sample", ["xla/sharded.tar.xz", "torch/torch_compile_debug.tar.xz", "torch/tlparse_mlp.tar.xz"]
)
def test_an_archive_gives_what_its_folder_gives(tmp_path, sample):
    assert records("ls", DATA / sample) == records("ls", unpack(DATA / sample, tmp_path))
    assert cli("diff", DATA / sample, tmp_path).code == 0


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:bz2", "w:xz", "zip"])
def test_each_kind_opens_and_names_its_members(tmp_path, mode):
    files = {"dump/a.hlo": HLO, "dump/notes.txt": b"hello", "__MACOSX/dump/._a.hlo": b"\0\5"}
    path = zip_of(tmp_path / "bug", files) if mode == "zip" else tar_of(tmp_path / "bug", files, mode)
    result = cli("show", path, "--at", "a.hlo")
    assert (result.code, result.out) == (0, HLO.decode())
    assert f"{path}: 1 file not recognised and left out: notes.txt" in result.err


def test_unrecognised_members_that_differ_fail_a_comparison(tmp_path):
    old, new = (tar_of(tmp_path / name, {"a.hlo": HLO, "d/x.txt": name.encode()}) for name in ("old", "new"))
    result = cli("diff", old, new)
    assert (result.code, f"{new}/d/x.txt: differs from {old}/d/x.txt" in result.err) == (2, True)


def test_no_name_reaches_the_disk_and_no_link_is_followed(tmp_path, monkeypatch):
    scratch = tmp_path / "deep" / "scratch"
    scratch.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (tmp_path / "outside.hlo").write_bytes(HLO)
    path = tar_of(tmp_path / "bug.tar", {"../up.hlo": HLO, f"{tmp_path}/whole.hlo": HLO}, "w")
    with tarfile.open(path, "a") as tar:
        link = tarfile.TarInfo("link.hlo")
        link.type = tarfile.SYMTYPE
        link.linkname = str(tmp_path / "outside.hlo")
        tar.addfile(link)
    before = set(tmp_path.rglob("*"))
    result = cli("ls", path, "--json")
    assert {row["id"] for row in result.records} == {"up.hlo", "whole.hlo"}
    assert "links and special files left out (1), such as link.hlo" in result.err
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("pack", [tar_of, zip_of])
@pytest.mark.parametrize("limit,value", [("MAX_MEMBERS", 2), ("MAX_UNPACKED_BYTES", 100)])
def test_an_archive_past_a_limit_is_refused(tmp_path, monkeypatch, pack, limit, value):
    monkeypatch.setattr(archive, limit, value)
    result = cli("ls", pack(tmp_path / "bug", dict.fromkeys("abc", HLO)))
    assert (result.code, "more than the limit of" in result.err) == (2, True)


@pytest.mark.parametrize("size", [1024, 1100, 1560])
def test_a_cut_tar_keeps_its_whole_members_and_fails_a_check(tmp_path, size):
    path = tar_of(tmp_path / "bug.tar", {"a.hlo": HLO, "b.hlo": HLO}, "w")
    path.write_bytes(path.read_bytes()[:size])
    result = cli("ls", path, "--json")
    assert [row["id"] for row in result.records] == ["a.hlo"]
    assert "cut off or damaged after 1 file" in result.err
    assert cli("diff", path, path).code == 2


def test_a_damaged_zip_member_costs_only_itself(tmp_path):
    path = zip_of(tmp_path / "bug.zip", {"a.hlo": HLO, "b.hlo": HLO})
    data = path.read_bytes()
    path.write_bytes(data[:50] + b"XXXX" + data[54:])
    result = cli("ls", path, "--json")
    assert [row["id"] for row in result.records] == ["b.hlo"]
    assert f"{path}/a.hlo: cannot be unpacked" in result.err


def test_a_rewritten_archive_is_noticed(tmp_path):
    run = opened(tar_of(tmp_path / "bug.tgz", {"a.hlo": HLO}))
    tar_of(tmp_path / "bug.tgz", {"a.hlo": HLO, "b.hlo": HLO + b"\n"})
    run._inputs.watch.look()
    assert run.is_outdated()
    assert [entry.id for entry in run.reopened().read().tree.steps()] == ["a.hlo", "b.hlo"]


def test_the_oldest_tar_format_is_known_by_its_checksum(tmp_path):
    data = bytearray(tar_of(tmp_path / "new.tar", {"a.hlo": HLO}, "w").read_bytes())
    data[257:512] = bytes(255)  # As `tar --format=v7` writes it.
    assert not archive.is_archive(bytes(data))
    data[148:156] = b" " * 8
    data[148:155] = b"%06o\0" % sum(data[:512])
    (tmp_path / "old.tar").write_bytes(data)
    assert cli("show", tmp_path / "old.tar", "--at", "a.hlo").out == HLO.decode()


def test_a_hard_link_is_a_file(tmp_path):
    (folder := tmp_path / "dump").mkdir()
    (folder / "a.hlo").write_bytes(HLO)
    (folder / "b.hlo").hardlink_to(folder / "a.hlo")
    with tarfile.open(tmp_path / "bug.tar", "w") as tar:
        tar.add(folder, "./dump")
        assert tar.getmember("./dump/b.hlo").islnk()
    assert records("ls", tmp_path / "bug.tar") == records("ls", folder)


@pytest.mark.parametrize("side_file", ["config.yaml", ".env", ".cache/b.hlo", "sub/notes.txt"])
@pytest.mark.parametrize("new_text,code", [(b"batch: 8\n", 0), (b"batch: 9\n", 2)])
def test_side_files_count_as_in_the_unpacked_folders(tmp_path, side_file, new_text, code):
    old = tar_of(tmp_path / "old.tgz", {"old/a.hlo": HLO, f"old/{side_file}": b"batch: 8\n"})
    new = tar_of(tmp_path / "new.tgz", {"new/a.hlo": HLO, f"new/{side_file}": new_text})
    old_folder = unpack(old, tmp_path) / "old"
    new_folder = unpack(new, tmp_path) / "new"
    assert cli("diff", old_folder, new_folder).code == code
    assert cli("diff", old, new).code == code
    assert cli("diff", old, new_folder).code == code
