# Running commands, as every backend must.  backend.bash chooses the backend.
load backend

setup() { enter_backend && create -s box >/dev/null; }

# bats test_tags=smoke
@test "a command that fails is a result, with separate streams and its own status" {
	expect 9 sbx-exec -s box -c 'echo A; echo B >&2; exit 9'
	holds '.result | .status == "exited" and .exit_code == 9 and .stdout == "A\n" and .stderr == "B\n"
		and .truncated == false and .command == ["sh", "-c", "echo A; echo B >&2; exit 9"]'
	[[ ! $stderr ]]
	expect 0 sbx-exec -s box --no-fail -c 'exit 9'
	holds '.result.exit_code == 9'
}

@test "a background job does not hold the command up, and lives on" {
	mark=$(marker)
	expect 0 sbx-exec -s box -c "sleep $mark & echo up"
	holds '.result.stdout == "up\n"'
	eventually is_sleeping "$mark"
}

@test "the streams are exact, also when they are opened by name" {
	expect 0 sbx-exec -s box -c 'printf "\r\n a\n\n"; echo 1 >&2; echo 2 >/dev/stderr; printf 3 >/dev/stderr'
	holds '.result | .stdout == "\r\n a\n\n" and .stderr == "1\n2\n3"'
}

@test "a command may run for longer than one call to a cloud can" {
	expect 3 sbx-exec -s box -c 'echo once >>count; sleep 2.5; cat count; exit 3'
	holds '.result.stdout == "once\n"'
}

# bats test_tags=smoke
@test "Ctrl-C kills the command, and keeps its output so far" {
	mark=$(marker)
	in_background sbx-exec -s box -c "echo early; setsid sleep $mark & wait" >result
	eventually is_sleeping "$mark"
	kill -INT "$pid"
	expect 130 wait "$pid"
	jq -en 'input.result | .status == "signaled" and .exit_code == 130 and .stdout == "early\n"' <result
	eventually refute is_sleeping "$mark"
}

@test "input is passed on as it comes" {
	mkfifo pipe && exec 7<>pipe
	in_background sbx-exec -s box --raw --stdin pipe -c 'read -r a; echo "got $a"; read -r b; echo "got $b"' >out 7>&-
	echo one >&7
	eventually grep -q 'got one' out
	echo two >&7
	wait "$pid"
	[[ $(<out) == $'got one\ngot two' ]]
}

@test "a background job may go on printing" {
	guest '(until [ -e go ]; do sleep 0.01; done; seq 200000 && seq 200000 >&2 && touch done) &'
	guest 'touch go'
	eventually guest 'test -e done'
}

# bats test_tags=smoke
@test "a timeout keeps the output so far" {
	expect 124 sbx-exec -s box --timeout 1 -- python3 -c 'import time; print("hi"); time.sleep(60)'
	holds '.result | .status == "timeout" and .stdout == "hi\n" and .exit_code == 124'
}

@test "a timeout kills all that the command started, and nothing else" {
	earlier=$(marker) hidden=$(marker)
	guest "sleep $earlier &"
	expect 124 sbx-exec -s box --timeout 0.5 -c "setsid sh -c 'until [ -e go ]; do sleep 0.1; done; touch late' &
		for i in 1 2 3; do (setsid sleep $hidden &); done; sleep 60"
	refute is_sleeping "$hidden"
	is_sleeping "$earlier"
	guest 'touch go; sleep 0.5; ! test -e late'
}

@test "when a command is killed, no process takes another's death as its cue to go on" {
	mark=$(marker)
	# With pids of three digits, the writer comes first both as a number and as text.
	crowd='for i in $(seq 100); do (true); done
		sleep 60 | { exec 3<&0; for i in $(seq 300); do { read -r _ <&3; true >went-on; } & done; sleep $MARK; }'
	in_background sbx-exec -s box --env "MARK=$mark" -- sh -c 'setsid sh -c "$0" & wait' "$crowd"
	eventually is_sleeping "$mark"
	kill "$pid"
	eventually refute is_sleeping "$mark"
	guest '! test -e went-on'
}

@test "killing sbx-exec kills its command" {
	mark=$(marker)
	in_background sbx-exec -s box -c "setsid sleep $mark & wait"
	eventually is_sleeping "$mark"
	kill -9 "$pid"
	eventually refute is_sleeping "$mark"
}

@test "bytes that are not UTF-8 give valid JSON, and can be recovered" {
	expect 0 sbx-exec -s box -c 'printf "a\377\000b"'
	holds '.result | .stdout == "a\ufffd\u0000b" and .stdout_base64 == "Yf8AYg==" and (has("stderr_base64") | not)'
}

@test "long output keeps its head, its tail and its size" {
	expect 0 sbx-exec -s box -c 'seq 2000000; echo LAST'
	holds '.result | .truncated and .stdout_bytes == 14888901 and (.stdout | length <= 1048576
		and startswith("1\n2\n") and endswith("2000000\nLAST\n") and contains("bytes omitted"))'
}

@test "endless output takes bounded memory" {
	[[ ! ${SBX_TEST_SANITIZED-} ]] || skip "a sanitizer needs far more memory"
	expect 124 prlimit --data=$((64 << 20)) sbx-exec -s box --timeout 1 -- yes
	holds '.result | .status == "timeout" and .truncated and .stdout_bytes > 1048576'
}

@test "a 300 kB shell line and a 300 kB program run" {
	text=$(head -c 300000 /dev/zero | tr '\0' x)
	expect 0 sbx-exec -i -s box <<<"{\"exec\": \"a=$text; echo \${#a} \$#; cat; ls -A /tmp | grep line || true\"}"
	holds '.result.stdout == "300000 0\n"'
	expect 0 sbx-exec --new <<<"{\"files\": [{\"path\": \"a.py\", \"text\": \"print(len('$text'))\"}], \"exec\": \"python a.py\"}"
	holds '.result.stdout == "300000\n"'
}

@test "arguments arrive as they are" {
	expect 0 sbx-exec -s box -- printf '[%s]' 'two words' '' '$PWD' "it's"
	holds --arg want "[two words][][\$PWD][it's]" '.result.stdout == $want'
}

@test "with no stdin given the command sees its end, and the caller's is untouched" {
	expect 0 sh -c 'sbx-exec -s box -- python3 -c "input()" >result; cat' <<<'mine'
	[[ $output == mine ]]
	jq -en 'input.result | .exit_code == 1 and (.stderr | contains("EOFError"))' <result
}

@test "stdin comes from the record, a file or our own, at any size" {
	expect 0 sbx-exec -i -s box <<<'{"exec": {"command": ["od", "-c"], "stdin": "a\u0000b"}}'
	holds '.result.stdout | contains("a  \\0   b")'
	head -c 3000000 /dev/urandom >big
	sbx-exec -s box --raw --stdin big cat | cmp - big
	sbx-exec -s box --raw --stdin - cat < <(cat big) | cmp - big
	expect 0 sbx-exec -s box --stdin /dev/zero true
	fails file_not_found "--stdin 'nope'" sbx-exec -s box --stdin nope cat
}

@test "operands beat exec, which beats the solution, and flags are not written into the record" {
	record='{"sandbox": "box", "solution": {"command": ["echo", "solution"]}, "verdict": {}}'
	expect 0 sbx-exec <<<"$record"
	holds '.result.stdout == "solution\n" and (has("verdict") | not)'
	exec='{"command": "echo $A $B; pwd", "env": {"A": "1", "B": "2"}, "cwd": "/tmp", "timeout": "1m"}'
	record=$(jq --argjson exec "$exec" '. + {$exec}' <<<"$record")
	expect 0 sbx-exec --env B=3 --cwd /usr <<<"$record"
	holds --argjson exec "$exec" '.result.stdout == "1 3\n/usr\n" and .exec == $exec'
	expect 0 sbx-exec pwd <<<"$record"
	holds '.result.stdout == "/tmp\n"'
	fails missing_field "there is no command" sbx-exec -s box
}

@test "a command starts with every signal at its default" {
	expect 130 sbx-exec -s box -c 'kill -INT $$; sleep 5'
	expect 0 sbx-exec -s box -c 'yes | head -n 1'
	holds '.result.stderr == ""'
}

@test "signals and statuses that look like ours are the command's own" {
	expect 137 sbx-exec -s box -c 'kill -9 $$'
	holds '.result.status == "signaled" and .error == null'
	for code in 124 125 137; do
		expect $code sbx-exec -s box -c "exit $code"
		holds '.result.status == "exited" and .error == null'
	done
}

@test "a command that cannot run is 127 or 126, with the reason" {
	expect 127 sbx-exec -s box no-such-program
	holds '.result.stderr | contains("no-such-program")'
	expect 126 sbx-exec -s box /etc/passwd
	expect 126 sbx-exec -s box --cwd nowhere true
	holds '.result.stderr | contains("nowhere")'
}

@test "--raw streams both outputs live, and stops when its reader does" {
	in_background sbx-exec -s box --raw -c 'echo out; echo err >&2; sleep 60' >out 2>err
	eventually grep -qx out out
	eventually grep -qx err err
	expect 141 bash -o pipefail -c 'sbx-exec -s box --raw yes | head -n 1'
	[[ $output == y && ! $stderr ]]
	expect 125 sbx-exec -s gone --raw true
	[[ ! $output && $stderr == *"no sandbox"* ]]
}

@test "process pools and loopback servers work with the network off" {
	expect 0 sbx-exec -s box --raw -- python3 -c '
import multiprocessing, socket
print(multiprocessing.Pool(2).map(abs, [-4, -5]))
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(("localhost", server.getsockname()[1])).sendall(b"hello")
print(server.accept()[0].recv(5).decode())'
	[[ $output == $'[4, 5]\nhello' ]]
}

@test "python sees a file that was rewritten within the second" {
	expect 0 guest 'for n in 1 2; do echo "x = $n" >m.py; python -c "import m; print(m.x)"; done'
	[[ $output == $'1\n2' ]]
}

@test "commands run side by side" {
	in_background sbx-exec -s box -c 'mkfifo f; cat f' >result
	eventually guest 'test -p f'
	guest 'echo hello >f'
	wait "$pid"
	jq -en 'input.result.stdout == "hello\n"' <result
}
