import errno
import os
import signal
import subprocess
import sys

import pytest

from reportgen.errors import InputError
from reportgen.files.output import check_output, replacing


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text("old")
    (tmp_path / "parts.csv").mkdir()
    (tmp_path / "soft.csv").symlink_to("data.csv")
    (tmp_path / "hard.csv").hardlink_to("data.csv")
    (tmp_path / "door").symlink_to("parts.csv")
    return tmp_path


def test_a_good_path_in_any_letter_case(folder):
    assert check_output("new.CSV", [".csv"], ["data.csv", None, "parts.csv"]).name == "new.CSV"


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("new.doc", "one of .csv"),
        ("parts.csv", "is a folder"),
        ("absent/new.csv", "does not exist"),
        ("parts.csv/../data.csv", "overwrite the input"),
        ("soft.csv", "overwrite the input"),
        ("hard.csv", "overwrite the input"),
        ("door/new.csv", "inside the input folder"),
    ],
)
def test_a_bad_path(folder, path, cause):
    with pytest.raises(InputError, match=cause):
        check_output(path, [".csv"], ["data.csv", "parts.csv"])


def test_a_read_only_folder(folder, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # permission bits do not stop an administrator
    with pytest.raises(InputError, match="read-only"):
        check_output("new.csv", [".csv"])


def test_a_new_file_appears_at_the_end_with_normal_permissions(folder):
    with replacing("new.csv") as draft:
        draft.write_text("new")
        assert not (folder / "new.csv").exists()
    assert (folder / "new.csv").read_text() == "new"
    assert (folder / "new.csv").stat().st_mode == (folder / "data.csv").stat().st_mode


def test_a_link_is_written_through_and_a_private_file_stays_private(folder):
    (folder / "data.csv").chmod(0o600)
    with replacing("soft.csv") as draft:
        draft.write_text("new")
    assert (folder / "data.csv").read_text() == "new"
    assert (folder / "data.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Disk full"), InputError)]
)
def test_a_failure_leaves_the_folder_as_it_was(folder, failure, raised):
    before = set(folder.iterdir())
    with pytest.raises(raised), replacing("data.csv") as draft:
        draft.write_text("half")
        raise failure
    assert set(folder.iterdir()) == before
    assert (folder / "data.csv").read_text() == "old"


WRITER = """
import signal, sys
from reportgen.files.output import replacing
signal.signal(signal.SIGHUP, getattr(signal, sys.argv[2]))
with replacing("a.csv") as draft, replacing("a.csv.json"):
    draft.write_text("new")
    signal.raise_signal(getattr(signal, sys.argv[1]))
"""


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_stop_signal_leaves_no_draft(tmp_path, name):
    (tmp_path / "a.csv").write_text("old")
    done = subprocess.run([sys.executable, "-c", WRITER, name, "SIG_DFL"], cwd=tmp_path, check=False)
    assert done.returncode == -getattr(signal, name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.csv": "old"}


def test_a_hang_up_is_still_ignored_under_nohup(tmp_path):
    subprocess.run([sys.executable, "-c", WRITER, "SIGHUP", "SIG_IGN"], cwd=tmp_path, check=True)
    assert (tmp_path / "a.csv").read_text() == "new"
