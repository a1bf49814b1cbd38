"""Uses every tool of sbx-mcp through the official client, which validates each reply.

usage: mcp_client.py MODE VERSION
"""

import base64
import os
import sys

import anyio
import jsonschema
from mcp import Client, StdioServerParameters
from mcp.shared.exceptions import MCPError

used = set()


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result
    used.add(tool)
    return result.content


async def text(client, tool, **arguments):
    return (await call(client, tool, **arguments))[0].text


async def use_files(client):
    await call(client, "write_file", path="double.py", content="print(2 * int(input()))  # é😀\n")
    assert "é😀" in await text(client, "read_file", path="double.py")
    assert await text(client, "list_files") == "double.py  (34 bytes)\n"
    assert (await text(client, "run_command", command="python double.py", stdin="21")).startswith("42\n")
    cases = [{"stdin": "2", "stdout": "4"}]
    assert (await text(client, "check_program", path="double.py", cases=cases)).startswith("PASSED")
    assert "16 MiB" in await refusal(client, "write_file", path="a", content="a" * (17 << 20))


async def use_python(client):
    await call(client, "run_python", code="import matplotlib.pyplot as plt; squares = [1, 4, 9]")
    _, figure = await call(client, "run_python", code="plt.plot(squares); plt.savefig('a.jpg')")
    assert figure.mime_type == "image/png" and base64.b64decode(figure.data).startswith(b"\x89PNG")
    assert (await call(client, "read_file", path="a.jpg"))[1].mime_type == "image/jpeg"
    assert "IndexError" in await text(client, "run_python", fails=True, code="squares[3]")


async def cancel_a_call(client):
    async with anyio.create_task_group() as group:
        arguments = {"command": "echo $$ >pid; exec sleep 600", "timeout": 600}
        group.start_soon(client.call_tool, "run_command", arguments)
        await call(client, "run_command", command="until [ -s pid ]; do sleep 0.1; done")
        group.cancel_scope.cancel()
    await call(client, "run_command", command="while kill -0 $(cat pid); do sleep 0.1; done")


async def refusal(client, tool, **arguments):
    try:
        await client.call_tool(tool, arguments)
    except MCPError as error:
        return error.error.message
    raise AssertionError(f"{tool} was not refused")


async def main(mode, version):
    server = StdioServerParameters(command="sbx-mcp", env=dict(os.environ))
    async with Client(server, mode=mode, read_timeout_seconds=120) as client:
        assert client.protocol_version == version
        assert "no network" in client.instructions
        tools = (await client.list_tools()).tools
        for tool in tools:
            jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        await use_files(client)
        await use_python(client)
        await cancel_a_call(client)
        assert "no tool" in await refusal(client, "sbx-delete")
        await call(client, "reset_sandbox")
        assert "empty" in await text(client, "list_files")
        assert used == {tool.name for tool in tools}


anyio.run(main, *sys.argv[1:])
