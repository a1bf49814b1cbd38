# How sbx-mcp runs calls side by side, and keeps, replaces and deletes its sandbox.
load mcp
load ../helpers/clouds

has_ended() { ! is_sleeping "$1"; }
sleepers() { [[ $(pgrep -fc "^sleep $1\$") == "$2" ]]; }

@test "calls run side by side, after earlier writes, and a cancelled one is killed and gets no reply" {
	connect_to
	mark=$(marker)
	start '"slow"' "sleep $mark"
	{ request 1 write_file '{"path": "a", "content": "text"}' && request 2 read_file '{"path": "a"}'; } >&7
	receive 1
	receive 2
	[[ $text == text ]]
	eventually is_sleeping "$mark"
	cancel 99
	cancel '"slow"'
	eventually has_ended "$mark"
	shell 'test -e a'
	hang_up
	refute read -r <&8
}

@test "eight calls run at once, others wait or are refused, and a reset stops them all" {
	connect_to
	shell 'touch a'
	mark=$(marker)
	for id in {1..257}; do
		request "$id" run_command "{\"command\": \"sleep $mark\", \"timeout\": 600}"
	done >&7
	receive 257 true
	[[ $text == 'Too many calls'* ]]
	eventually sleepers "$mark" 8
	[[ $(helper sbx-call | wc -l) == 8 ]]
	request 0 reset_sandbox >&7
	[[ $(head -n 257 <&8 | grep -c 'the sandbox was reset') == 256 ]]
	shell 'test ! -e a'
	has_ended "$mark"
	hang_up
}

@test "any signal to the server or its group ends the command and the sandbox" {
	for target in '-TERM ' '-KILL ' '-KILL -'; do
		connect_to
		mark=$(marker)
		start 1 "sleep $mark"
		eventually is_sleeping "$mark"
		kill "${target% *}" -- "${target#* }$server"
		wait "$server" || true
		[[ $target != -TERM* ]] || no_sandboxes
		eventually no_sandboxes
		eventually has_ended "$mark"
	done
}

@test "a server that is killed during its setup leaves nothing running" {
	mark=$(marker)
	connect_to --setup "sleep $mark"
	start 1 true
	eventually is_sleeping "$mark"
	owner=$(helper sbx-owner)
	kill -KILL "$server"
	eventually is_gone "$owner"
	eventually has_ended "$mark"
	no_sandboxes
}

@test "a sandbox that cannot be made fails the call, and the next call tries again" {
	connect_to --mount later
	call_fails "could not be started: cannot use --mount 'later'" list_files
	mkdir later
	call list_files
	hang_up
}

@test "the output of a setup that fails goes to the log, and not to the model" {
	connect_to --setup 'set -x; false --password hunter2'
	call_fails '--setup failed' list_files
	[[ $text != *hunter2* ]]
	hang_up
	grep -q '+ false' "$scratch/log"
}

@test "a name that is taken is an error, and that sandbox is left alone" {
	new_box
	connect_to -s box
	call_fails "a sandbox named 'box' is running" list_files
	exec 7>&-
	wait "$server"
	guest true
}

@test "a sandbox that is lost, in a call or between calls, is reported once and replaced" {
	connect_to -s box
	mark=$(marker)
	start 1 "touch a; sleep $mark"
	kill -KILL "$(keeper_of "$mark")"
	receive 1 true
	[[ $text == *'variables are gone'* ]]
	shell 'ls; touch b'
	[[ $text == '[exit status 0, no output]' ]]
	sbx-delete -s box
	call_fails 'variables are gone' list_files
	call list_files
	[[ $text == '[the directory is empty]' ]]
	hang_up
}

# bats test_tags=slow
@test "a sandbox that stalls fails its calls, and the server goes on" {
	SBX_PATIENCE=2 connect_to
	mark=$(marker)
	shell "sleep $mark >/dev/null 2>&1 &"
	keeper=$(keeper_of "$mark")
	kill -STOP "$keeper"
	call_fails 'call reset_sandbox' list_files || { kill -CONT "$keeper" && false; }
	kill -CONT "$keeper"
	call list_files
	hang_up
}

@test "the sandbox survives the death of a helper" {
	connect_to
	mark=$(marker)
	start 1 "touch a; sleep $mark"
	eventually is_sleeping "$mark"
	kill -KILL "$(helper sbx-owner)" "$(helper sbx-call)"
	receive 1 true
	[[ $text == *'was killed'* ]]
	shell 'test -e a'
	hang_up
}

# bats test_tags=slow
@test "the sandbox outlives its ttl, and the next result tells of a loss that a renewal found" {
	connect_to -s box --ttl 4s
	shell 'touch a; sleep 5'
	shell 'test -e a'
	owner=$(helper sbx-owner)
	sbx-delete -s box
	eventually is_gone "$owner"
	call list_files
	[[ $text == *'variables are gone'*'[the directory is empty]' ]]
	hang_up
}

# bats test_tags=slow
@test "a call that outlasts the input is stopped and answered" {
	connect_to
	mark=$(marker)
	start 1 "sleep $mark"
	eventually is_sleeping "$mark"
	hang_up
	receive 1 true
	[[ $text == *'input ended'* ]]
}

# bats test_tags=slow
@test "a client that stops reading is not read either, and its leaving ends the sandbox" {
	connect_to
	shell true
	expect 124 timeout 1 bash -c 'yes "$1" | head -n 99999 >&7' - '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'
	hang_up 141

	connect_to
	shell true
	exec 8<&-
	eventually is_gone "$server"
	no_sandboxes
}

# bats test_tags=slow
@test "a cloud's sandbox serves too, and is deleted after SIGKILL" {
	cloud daytona
	connect_to
	write a text
	shell 'cat a'
	[[ $text == text ]]
	live 1
	kill -KILL "$server"
	eventually live 0
}
