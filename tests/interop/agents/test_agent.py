"""A real agent, with a scripted model, uses each of its tools."""

import re
from pathlib import Path

import pytest
from deepagents import create_deep_agent
from deepagents.backends import CompositeBackend
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage, ToolMessage


class Scripted(FakeMessagesListChatModel):
    def bind_tools(self, *_, **__):
        return self


async def results(backend, *calls):
    """What the agent's tools answer to these (name, arguments)."""
    turns = [
        AIMessage("", tool_calls=[{"id": f"call{number}", "name": name, "args": args}])
        for number, (name, args) in enumerate(calls)
    ]
    agent = create_deep_agent(model=Scripted(responses=[*turns, AIMessage("Done.")]), backend=backend)
    state = await agent.ainvoke({"messages": [{"role": "user", "content": "Go."}]})
    return [message.text for message in state["messages"] if isinstance(message, ToolMessage)]


async def test_an_agent_has_its_shell_and_file_tools(box, directory):
    path = f"{directory}/a.py"
    _, _, read, listed, globbed, found, ran = await results(
        box,
        ("write_file", {"file_path": path, "content": "print(6 * 6)\nexit(3)\n"}),
        ("edit_file", {"file_path": path, "old_string": "* 6", "new_string": "* 7"}),
        ("read_file", {"file_path": path}),
        ("ls", {"path": directory}),
        ("glob", {"pattern": "*.py", "path": directory}),
        ("grep", {"pattern": "6 * 7", "path": directory}),
        ("execute", {"command": f"python3 {path}", "timeout": 30}),
    )
    assert "print(6 * 7)" in read
    assert path in listed and path in globbed and path in found
    assert ran.startswith("42\n") and "exit code 3" in ran


@pytest.mark.local
async def test_a_long_result_is_kept_in_the_sandbox(box, directory):
    backend = CompositeBackend(default=box, routes={}, artifacts_root=directory)
    [preview] = await results(backend, ("execute", {"command": "seq 100000"}))
    kept = f"{directory}/large_tool_results/call0"
    assert kept in preview and len(preview) < 10_000
    assert box.execute(f"grep -x 50000 {kept}").exit_code == 0


@pytest.mark.local
def test_the_manual_s_example_runs():
    page = (Path(__file__).parents[3] / "man/sbx-deepagents.7").read_text()
    call = {"id": "call", "name": "execute", "args": {"command": "echo 2 3 5"}}
    names = {"model": Scripted(responses=[AIMessage("", tool_calls=[call]), AIMessage("Done.")])}
    exec(re.search(r"^\.Bd.*?\n(.*?)^\.Ed", page, re.MULTILINE | re.DOTALL)[1], names)  # noqa: S102
    assert names["state"]["messages"][-2].text.startswith("2 3 5\n")
