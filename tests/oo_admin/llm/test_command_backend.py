import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from oo_admin.llm.client import FailureKind, Question, usage_of
from oo_admin.model_spec import ModelSpec
from tests.harness.model_servers import KEY, ScriptedCommand
from tests.harness.programs import wait_until


def shell(line):
    return SimpleNamespace(spec=ModelSpec(backend="command", command=line))


class Grandchild:
    """A command whose child's child outlives its parent, and ignores a polite signal."""

    def __init__(self, folder, then):
        self._file = folder / "pid"
        self.line = f"(trap '' TERM; sleep 100 & echo $! > {self._file}); {then}"

    @property
    def pid(self):
        return int(self._file.read_text() or 0) if self._file.exists() else 0

    def has_ended(self):
        assert self.pid
        try:
            return psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True


def test_a_command_gets_the_prompt_and_the_questions_environment(ask, tmp_path, monkeypatch):
    monkeypatch.setenv("OO_SECRET_KEY", "secret")
    command = ScriptedCommand(tmp_path, "print(os.environ['OO_SEED'], os.environ.get('OO_SECRET_KEY', ''))")

    assert ask(command, Question("Be brief.", "$(Ça va?)", env={"OO_SEED": "7"}))[0].value == 7
    assert command.prompts == ["Be brief.\n\n$(Ça va?)\n"]


def test_a_command_need_not_read_a_long_prompt(ask):
    assert ask(shell("echo 1"), "x" * 500_000)[0].value == 1


def test_an_edited_script_is_asked_afresh(ask, tmp_path):
    commands = (ScriptedCommand(tmp_path, f"print({n})") for n in (1, 1, 2))

    assert [ask(command, "a")[0].value for command in commands] == [1, 1, 2]
    assert len(ScriptedCommand(tmp_path, "").prompts) == 2


def test_a_failure_has_the_end_of_standard_error_and_the_others_go_on(ask, settings, job):
    settings.ANTHROPIC_API_KEY = KEY
    command = shell(f"echo 1; grep -q good || {{ seq 100000 >&2; echo no {KEY} >&2; exit 3; }}")

    bad, good = ask(command, "bad", "good")

    assert (bad.value, bad.failure.kind, good.value) == (None, FailureKind.COMMAND_FAILED, 1)
    assert bad.failure.message.startswith("The command exited with status 3: …")
    assert bad.failure.message.endswith("100000 no [key]")
    assert usage_of(job.pk).calls == 2


@pytest.mark.parametrize(
    ("line", "kind", "words"),
    [
        ("true", FailureKind.EMPTY, "empty"),
        ("yes", FailureKind.CUT_OFF, "more than 1,000,000 bytes"),
        ("no-such-program", FailureKind.COMMAND_FAILED, "not found"),
        ("kill -9 $$", FailureKind.COMMAND_FAILED, "signal 9"),
        (r"printf '\377\000\001'", FailureKind.UNREADABLE, "not a number"),
    ],
)
def test_a_bad_command_is_a_failure_that_names_the_cause(ask, line, kind, words):
    [answer] = ask(shell(line), "a")

    assert answer.failure.kind is kind
    assert words in answer.failure.message


def test_a_timeout_ends_the_whole_process_group(ask, settings, tmp_path):
    settings.OO_LLM_TIMEOUT, grandchild = 0.7, Grandchild(tmp_path, then="sleep 100")

    assert ask(shell(grandchild.line), "a")[0].failure.kind is FailureKind.TIMEOUT
    wait_until(grandchild.has_ended, "the grandchild to end", 10)


def test_a_cancel_ends_the_whole_process_group(ask, tmp_path):
    grandchild = Grandchild(tmp_path, then="sleep 100")

    def cancel(share):
        if grandchild.pid:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        ask(shell(grandchild.line), "a", on_progress=cancel)
    wait_until(grandchild.has_ended, "the grandchild to end", 10)


def test_what_a_command_leaves_behind_does_not_hold_up_its_answer(ask, tmp_path):
    grandchild = Grandchild(tmp_path, then="echo 1")

    assert ask(shell(grandchild.line), "a")[0].value == 1
    wait_until(grandchild.has_ended, "the grandchild to end", 10)


@pytest.mark.drill
def test_a_killed_worker_takes_its_commands_with_it(tmp_path):
    grandchild = Grandchild(tmp_path, then="sleep 100")
    code = (
        "import sys; from oo_admin.llm.backends.command import CommandBackend, Question;"
        "CommandBackend(sys.argv[1], 100).call(Question('', 'a'))"
    )
    with subprocess.Popen([sys.executable, "-c", code, grandchild.line]) as worker:
        wait_until(lambda: grandchild.pid, "the command to start")
        worker.kill()
    wait_until(grandchild.has_ended, "the grandchild to end", 10)
