import subprocess
import sys
from types import SimpleNamespace

import pytest

from hallu import HalluError
from hallu.generation.presets import preset_plan
from hallu.jobs import launching, tracking
from hallu.store import jobs
from hallu.studies.intake.generate import prepare


def test_the_running_job_is_joined_and_another_is_refused(empty, db, monkeypatch):
    study = prepare(db, "live", preset_plan("small"))
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("A process started."))
    with tracking.running(study, "generate", ["--analyze"]):
        launching.launch(study, "generate", "--analyze")
        with pytest.raises(HalluError, match="already running"):
            launching.launch(study, "fit")


def test_a_killed_job_is_not_taken_for_the_one_that_resumes_it(empty, db, monkeypatch):
    study = prepare(db, "live", preset_plan("small"))

    def record(command):
        with db.write() as tx:
            jobs.begin(tx, study.id, command, [])

    record("killed")
    lock = tracking._lock(study)
    steps = iter([lock.acquire, lambda: record("generate")])
    process = SimpleNamespace(poll=lambda: next(steps)() and None, returncode=None)
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: process)
    launching.launch(study, "generate")
    assert launching._latest(study).command == "generate"
    lock.release()


def test_on_windows_a_job_gets_a_process_group_and_a_hidden_console(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
        windows.setattr(subprocess, "CREATE_NO_WINDOW", 0x8000000, raising=False)
        options = launching._detached()
    assert options == {"creationflags": 0x8000200}
