# sbx-mcp, driven by the official Python client.
load ../helpers/common

# client MODE VERSION: runs mcp_client.py, which must end up with this version of the protocol.
client() {
	[[ -x ${SBX_TEST_MCP_VENV-}/bin/python ]] || { echo "run this with 'make test-interop'" && return 1; }
	needs_sandbox
	/usr/bin/python3 -c 'import matplotlib' || lacking matplotlib
	expect 0 "$SBX_TEST_MCP_VENV/bin/python" -B "$TESTS/interop/mcp_client.py" "$@"
	eventually no_sandboxes
}

@test "mcp: the client discovers the newest version, and uses every tool" {
	client auto 2026-07-28
}

@test "mcp: the client shakes hands, and uses every tool" {
	client legacy 2025-11-25
}
