# The messages of sbx-mcp.  None of these tests needs a sandbox.
load mcp
load ../helpers/property

META='"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}'
PING='{"jsonrpc": "2.0", "id": "last", "method": "ping"}'

# ask METHOD [PARAMS]
ask() {
	expect 0 sbx-mcp <<<"{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"$1\", \"params\": {${2-}}}"
}

# survives CODE ID: checks that the line on stdin gets this error, and that the next is still served.
survives() {
	ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 expect 0 sbx-mcp < <(cat && echo "$PING")
	all_hold --argjson code "$1" --argjson id "$2" \
		'map([has("id"), .id, .error.code]) == [[true, $id, $code], [true, "last", null]]'
}

@test "a handshake agrees on the client's version, or else offers the newest" {
	ask initialize '"protocolVersion": "2024-11-05"'
	holds '.result | .protocolVersion == "2024-11-05" and .serverInfo.name == "sbx" and .capabilities == {tools: {}}
		and (.instructions | contains("no network")) and (has("resultType") | not)'
	ask initialize '"protocolVersion": "2026-07-28"'
	holds '.result.protocolVersion == "2025-11-25"'
	ask tools/list
	holds '.result | keys == ["tools"] and (.tools | length) == 7'
}

@test "a request that names its version needs no handshake" {
	ask server/discover "$META"
	holds '.result | .supportedVersions[0] == "2026-07-28" and .resultType == "complete" and .ttlMs == 0
		and ._meta["io.modelcontextprotocol/serverInfo"].name == "sbx"'
	ask tools/list "$META"
	holds '.result | .resultType == "complete" and .ttlMs == 0 and .cacheScope == "private"'
	ask tools/call "$META"', "name": "reset_sandbox"'
	holds '.result | .resultType == "complete" and .isError == false'
	ask tools/list "${META/2026/2099}"
	holds '.error | .code == -32022 and .data.supported[:2] == ["2026-07-28", "2025-11-25"]
		and .data.requested == "2099-07-28"'
	ask tools/list "${META/clientCapabilities/other}"
	holds '.error.code == -32602'
}

@test "junk gets an error, with its id if that can be found, and the next line is served" {
	survives -32700 null <<<'hello'
	survives -32700 null <<<"$PING$PING"
	survives -32700 1 <<<$'{"id": 1, "params": {"a": "\xff"}}'
	survives -32700 2 <<<'{"params": {"a" "}"}, "id": 2}'
	survives -32600 null <<<"[$PING]"
	survives -32600 null <<<'{"jsonrpc": "2.0", "id": null, "method": "ping"}'
	survives -32600 null <<<'{"jsonrpc": "2.0", "id": 9007199254740993, "method": "ping"}'
	survives -32600 3 <<<'{"id": 3, "method": "ping"}'
	survives -32601 4 <<<'{"jsonrpc": "2.0", "id": 4, "method": "ping\u0000"}'
	survives -32602 5 <<<'{"jsonrpc": "2.0", "id": 5, "method": "ping", "params": []}'
	request 6 sbx-delete | survives -32602 6
}

@test "notifications, stray replies and blank lines get no answer" {
	expect 0 sbx-mcp < <(printf '\xef\xbb\xbf%s\r\n \r\n%s\n%s\n%s' '{"jsonrpc": "2.0", "method": "tools/list"}' \
		'{"jsonrpc": "2.0", "id": 1, "result": null}' '{"jsonrpc": "2.0", "method": "notifications/cancelled"}' "$PING")
	holds '.id == "last"'
}

@test "a line past a limit is refused with its id" {
	{ printf '{"params": {"a": "' && head -c 17M /dev/zero | tr '\0' a && echo '"}, "id": 1}'; } | survives -32600 1
	echo "{\"id\": 2, \"params\": [$(seq -s , 100001)]}" | survives -32600 2
	echo "{\"id\": 3, \"params\": $(printf '[%.0s' {1..64})$(printf ']%.0s' {1..64})}" | survives -32600 3
}

@test "a wrong argument is a result that tells the model how to mend it" {
	expect 0 sbx-mcp < <(
		request 1 run_command '{"cmd": "ls"}'
		request 2 run_command
		request 3 run_command '{"command": ["ls"]}'
		request 4 run_command '{"command": "ls", "timeout": 60000}'
		request 5 read_file '{"path": "a", "offset": 1.5}'
		request 6 read_file '{"path": "a\u0000b"}'
		request 7 check_program '{"path": "a", "cases": []}'
		request 8 list_files '"."'
	)
	all_hold 'all(.result.isError)'
	diff - <($JQ -r '.result.content[].text' <<<"$output") <<-'END'
		there is no argument 'cmd'; the choices are: command, stdin, cwd, timeout
		the argument 'command' is missing
		'command' must be a string, not an array
		'timeout' must be a number from 0.1 to 3600
		'offset' must be a whole number from 1 to 1000000000
		'path' must not hold a NUL character
		'cases' must have from 1 to 1000 items
		'arguments' must be an object, not a string
	END
}

@test "an option that cannot be honoured is refused at the start" {
	fails usage "unknown option '--install'" sbx-mcp --install
	fails usage "--net needs none or open" sbx-mcp --net some
	fails usage "unexpected operand" sbx-mcp serve
	fails unsupported "there is no backend" sbx-mcp -b none
}

@test "every request gets one reply with its id" { property_of_garbage; }
