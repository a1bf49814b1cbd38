"""Whole evaluations, with a model that follows a script."""

import subprocess

import anyio
import pytest
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, solver, use_tools
from inspect_ai.tool import bash, python, text_editor
from inspect_ai.util import SandboxEnvironmentSpec, sandbox
from sbx_deepagents.inspect import SbxConfig


def sandboxes():
    return subprocess.check_output(["sbx-list", "--jq", ".sandbox.id"], text=True).split()


def evaluate(task, *calls):
    """The model makes these calls of tools, one a turn, and then stops."""
    outputs = [ModelOutput.for_tool_call("mockllm", tool, arguments) for tool, arguments in calls]
    outputs.append(ModelOutput.from_content("mockllm", "Done."))
    for output in outputs:
        output.usage = ModelUsage()  # Otherwise the mock downloads a tokenizer.
    [log] = eval(task, model=get_model("mockllm/model", custom_outputs=outputs), display="none")
    assert not sandboxes()
    return log


def answers(log):
    assert log.status == "success", log.error
    messages = [message for message in log.samples[0].messages if message.role == "tool"]
    return [message.error.type if message.error else message.text for message in messages]


def task_with(config, sample=None):
    tools = use_tools(bash(timeout=60), python(), text_editor())
    spec = SandboxEnvironmentSpec("sbx", config)
    return Task([sample or Sample("Go.")], solver=[tools, generate()], sandbox=spec)


@solver
def doing(work):
    async def solve(state, generate):
        await work()
        return state

    return solve


def test_tools_see_the_samples_files_its_setup_and_the_configuration():
    config = SbxConfig(setup="echo cached >made", env={"WORD": "set"}, memory="1G", procs=99)
    sample = Sample("Go.", files={"data/n.txt": "20"}, setup="echo 22 >m.txt")
    log = evaluate(
        task_with(config, sample),
        ("bash", {"command": "cat made; echo $WORD; ulimit -u"}),
        ("python", {"code": "print(int(open('data/n.txt').read()) + int(open('m.txt').read()))"}),
        ("python", {"code": "import socket; print(socket.if_nameindex())"}),
        ("bash", {"command": "head -c 11M /dev/zero | tr '\\0' a"}),
    )
    assert answers(log) == ["cached\nset\n100\n", "42\n", "[(1, 'lo')]\n", "limit"]
    assert read_eval_log(log.location).eval.sandbox.config == config


def test_inspect_can_install_its_editor():
    log = evaluate(
        task_with(None),
        ("text_editor", {"command": "create", "path": "/workspace/a", "file_text": "typed\n"}),
        ("bash", {"command": "cat a"}),
    )
    assert answers(log)[1] == "typed\n"


def test_the_paths_of_a_file_start_at_that_file(tmp_path):
    (tmp_path / "given").write_text("beside\n")
    (tmp_path / "box.toml").write_text('setup_file = ["given"]\nsetup = "cp given copy"\n')
    log = evaluate(task_with(str(tmp_path / "box.toml")), ("bash", {"command": "cat copy"}))
    assert answers(log) == ["beside\n"]


@pytest.mark.parametrize(
    ("config", "words"),
    [("compose.yaml", "sbx.toml"), (SbxConfig(setup="echo why >&2; false"), "why")],
)
def test_a_bad_configuration_fails_before_any_sample(config, words):
    log = evaluate(task_with(config))
    assert log.status == "error" and words in log.error.message and not log.samples


@pytest.mark.parametrize("options", [{"memroy": "1G"}, {"name": "box"}, {"allow": "pypi.org"}, {"net": "on"}])
def test_a_wrong_option_is_named(options):
    with pytest.raises(ValueError, match=f"option '{next(iter(options))}'"):
        SbxConfig(**options)


def test_a_failed_setup_script_leaves_no_sandbox():
    log = evaluate(task_with(None, Sample("Go.", setup="echo broken >&2; exit 1")))
    assert "broken" in log.error.message


def test_samples_do_not_share_files():
    async def claim():
        assert (await sandbox().exec(["mkdir", "mine"])).success

    samples = [Sample("Go.") for _ in range(6)]
    assert evaluate(Task(samples, solver=doing(claim), sandbox="sbx")).status == "success"


def test_a_running_sample_outlives_the_ttl():
    async def linger():
        await anyio.sleep(7)
        await sandbox().exec(["true"])

    task = Task(solver=doing(linger), sandbox=SandboxEnvironmentSpec("sbx", SbxConfig(ttl=6)))
    assert evaluate(task).status == "success"
