"""A Deep Agent that prints the first ten Fibonacci numbers in a sandbox. It needs langchain-openai.

SBX_BACKEND chooses the sandbox, and OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL the model.
"""

import os

from deepagents import create_deep_agent
from deepagents.backends import CompositeBackend
from langchain_openai import ChatOpenAI
from sbx_deepagents import SbxSandbox

TASK = "Write a Python program that prints the first ten Fibonacci numbers, and run it."

model = ChatOpenAI(model=os.environ.get("OPENAI_MODEL", "gpt-5-mini"))

with SbxSandbox.create(ttl="10m") as sandbox:
    workdir = sandbox.execute("pwd").output.strip()
    agent = create_deep_agent(
        model=model,
        # Deep Agents keeps long results under /, where a guest may not write.
        backend=CompositeBackend(default=sandbox, routes={}, artifacts_root="/tmp"),
        system_prompt=f"Keep your files in {workdir}.",
    )
    for message in agent.invoke({"messages": [{"role": "user", "content": TASK}]})["messages"]:
        message.pretty_print()
