import os
import signal
import stat
import subprocess
import sys

import pytest

from hallu import HalluError, files

IS_NOTE = files.marked_with(b"note:")


def write(path, text, then=None):
    with files.writing(path, "a note", IS_NOTE) as file:
        file.write(text)
        if then:
            raise then


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.mark.parametrize("old", [b"note: old", b""])
def test_a_file_of_the_same_kind_or_an_empty_one_is_replaced_and_keeps_its_mode(folder, old):
    (folder / "a").write_bytes(old)
    (folder / "a").chmod(0o600)
    write(folder / "a", b"note: new")
    assert (folder / "a").read_bytes() == b"note: new"
    assert stat.S_IMODE((folder / "a").stat().st_mode) == 0o600


def test_an_unrelated_file_is_kept(folder):
    (folder / "mine.csv").write_bytes(b"a,b")
    with pytest.raises(HalluError, match=r"mine\.csv exists and is not a note"):
        write(folder / "mine.csv", b"note: new")
    assert (folder / "mine.csv").read_bytes() == b"a,b"


def test_a_full_disk_keeps_the_old_file_and_leaves_no_draft(folder):
    write(folder / "a", b"note: old")
    with pytest.raises(HalluError, match="No space left"):
        write(folder / "a", b"note: ne", then=OSError(28, "No space left on device"))
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {"a": b"note: old"}


def test_the_draft_of_a_killed_process_is_removed_by_the_next_write(folder):
    program = (
        "import os, pathlib, sys; from hallu import files\n"
        "with files.writing(pathlib.Path(sys.argv[1]), 'a note', bool): os.kill(os.getpid(), 9)"
    )
    killed = subprocess.run([sys.executable, "-c", program, folder / "a"], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert not (folder / "a").exists()
    write(folder / "a", b"note: new")
    assert [path.name for path in folder.iterdir()] == ["a"]


def test_a_draft_that_is_being_written_is_left_alone(folder):
    with files.writing(folder / "a", "a note", IS_NOTE) as file:
        write(folder / "b", b"note: b")
        file.write(b"note: a")
    assert sorted(path.name for path in folder.iterdir()) == ["a", "b"]


def test_a_link_and_a_pipe_are_written_through(folder):
    (folder / "link").symlink_to(folder / "a")
    write(folder / "link", b"note: new")
    assert (folder / "a").read_bytes() == b"note: new"
    os.mkfifo(folder / "pipe")
    reader = os.open(folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write(folder / "pipe", b"note: piped")
    assert os.read(reader, 100) == b"note: piped"
    os.close(reader)


@pytest.mark.parametrize(("name", "cause"), [(".", "a folder"), ("no/a", "does not exist")])
def test_a_path_that_cannot_be_a_file_is_refused_before_the_work(folder, name, cause):
    with pytest.raises(HalluError, match=cause):
        files.require_writable(folder / name, "a note", IS_NOTE)
