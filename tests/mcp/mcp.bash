# A client for sbx-mcp.  It writes to descriptor 7 and reads from descriptor 8.
# shellcheck disable=SC2154 # the variables are those of common.bash
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load ../helpers/common

# connect_to OPTION...: starts the server, and sets server.
connect_to() {
	needs_sandbox
	rm -f "$scratch"/{to,from} && mkfifo "$scratch"/{to,from}
	env --default-signal=HUP,INT,TERM setsid sbx-mcp "$@" <"$scratch/to" >"$scratch/from" 2>"$scratch/log" 3>&- &
	server=$!
	started+=("$server")
	exec 7>"$scratch/to" 8<"$scratch/from"
}

# request ID TOOL [ARGUMENTS-AS-JSON]: prints a call.
request() {
	printf '{"jsonrpc": "2.0", "id": %s, "method": "tools/call", "params": {"name": "%s", "arguments": %s}}\n' \
		"$1" "$2" "${3:-null}"
}

# start ID LINE: calls run_command, and does not wait for the reply.
start() {
	request "$1" run_command "$($JQ -cn --arg command "$2" '{$command, timeout: 600}')" >&7
}

cancel() {
	printf '{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": %s}}\n' "$1" >&7
}

# receive ID [IS-ERROR]: checks that the next reply is this result, and sets text.  `holds` sees the reply.
receive() {
	local line
	read -r -t 120 line <&8
	printf '%s\n' "$line" >"$scratch/stdout"
	printf 'reply: %.1500s\n' "$line"
	text=$($JQ -er --argjson id "$1" --argjson failed "${2:-false}" \
		'select(.id == $id and .result.isError == $failed) | [.result.content[].text // empty] | add' "$scratch/stdout")
}

# call TOOL [ARGUMENTS-AS-JSON]: makes a call that must succeed, and sets text.
call() {
	request 0 "$@" >&7 && receive 0
}

# call_fails TEXT TOOL [ARGUMENTS-AS-JSON]: makes a call that must fail with this text.
call_fails() {
	request 0 "${@:2}" >&7 && receive 0 true && [[ $text == *"$1"* ]]
}

# shell LINE: runs a command that must succeed, and sets text to its output.
shell() {
	start 0 "$1" && receive 0 && text=${text/$'\n'\[exit status 0\]/}
}

# write PATH TEXT
write() {
	call write_file "$($JQ -cn --arg path "$1" --arg content "$2" '{$path, $content}')"
}

# hang_up [STATUS]: ends the server's input, and checks that it leaves no sandbox.
hang_up() {
	local status=0
	exec 7>&-
	wait "$server" || status=$?
	cat "$scratch/log"
	[[ $status == "${1:-0}" ]] && no_sandboxes
}

# helper NAME: prints the pids of the server's children that have this name.
helper() {
	pgrep -x -P "$server" "$1"
}
