# Working on many records at once, with -j and with sbx-each.
load ../helpers/common

setup() { enter_scratch && needs_sandbox; }

lines() { jq -cn '$ARGS.positional[] | {exec: .}' --args "$@"; }

# peak_kb COMMAND...: the most memory that it held.  Its output goes to the file "out".
peak_kb() {
	python3 -c 'import os, subprocess, sys
print(os.wait4(subprocess.Popen(sys.argv[1:], stdout=open("out", "w")).pid, 0)[2].ru_maxrss)' "$@"
}

@test "each record has a new sandbox, the order is kept, and a bad record fails alone" {
	{
		lines 'sleep 0.5; touch a; ls' 'ls; exit 3'
		echo '{"exec": 5} [] {"error": {"code": "earlier"}} {"exec": {"command": "sleep 9", "timeout": 0.1}}'
		echo '{"mine": 1, "files": [{"path": "b", "text": "hi"}], "exec": "cat b"} {oops'
	} >input
	expect 125 sbx-exec --new -j 4 <input
	all_hold 'map(.error.code // .result.exit_code) == [0, 3, "invalid_record", "invalid_record", "earlier", 124, 0, "invalid_json"]'
	all_hold 'map(.result.stdout | values) == ["a\n", "", "", "hi"] and .[6].mine == 1'
	all_hold 'map(.sandbox.id | values) | unique | length == 4'
	no_sandboxes
}

@test "-j N has N records under way, no more, in one process" {
	mark=$(marker)
	lines "sleep $mark"{,,,,} >input
	in_background sbx-exec --new -j 3 <input >out
	three() { [[ $(pgrep -fc "^sleep $mark\$") == 3 ]]; }
	eventually three
	sleep 0.2
	[[ $(sbx-list | wc -l) == 3 && $(ps -o comm= --ppid "$pid" | sort -u) == sbx-keeper ]]
	kill -INT "$pid" && expect 130 wait "$pid"
	jq -es 'map([.result.status, .error.code]) == [range(3) | ["signaled", "interrupted"]]' out
	eventually no_sandboxes
}

@test "kill -9, or a reader that leaves, ends the whole batch" {
	mark=$(marker)
	lines "sleep $mark"{,,} >input
	in_background sbx-exec --new -j 2 <input
	eventually is_sleeping "$mark"
	kill -9 "$pid"
	eventually refute is_sleeping "$mark"
	lines 'sleep 0.2' | cat - input >longer
	timeout 20 sbx-exec --new -j 2 <longer | true
	[[ ${PIPESTATUS[0]} == 141 ]]
	eventually no_sandboxes
}

@test "a record is printed before the next has arrived" {
	mkfifo pipe
	in_background sh -c 'exec sbx-exec --new -j 4 <pipe' >out
	{ lines 'echo one' && eventually grep -q one out; } >pipe
	wait "$pid"
}

@test "others go on behind a slow record or a stalled reader, until their room is full" {
	mark=$(marker)
	new_box
	lines "sleep $mark" >input
	seq 200 | jq -c '{exec: "echo >>count; head -c 500000 /dev/zero | tr \"\\0\" x"}' | tee -a input >rest
	begun() { (($(guest 'touch count; wc -l <count') >= 8)); }
	in_background sbx-exec -s box -i -j 2 <input >/dev/null
	eventually begun
	sleep 0.5
	(($(guest 'wc -l <count; rm count') < 14))
	mkfifo stalled && exec 4<>stalled
	in_background sbx-exec -s box -i -j 2 <rest >stalled
	eventually begun
	sleep 0.5
	(($(guest 'wc -l <count') < 14))
	kill -9 "$pid"
}

# bats test_tags=slow
@test "memory does not grow with the batch" {
	[[ ! ${SBX_TEST_SANITIZED-} ]] || skip "ASan holds on to freed memory"
	seq 4000 | jq -c '{error: {}, padding: ("x" * 5000)}' >many
	head -100 many >few
	few=$(peak_kb sbx-exec --new -j 2 <few) many=$(peak_kb sbx-exec --new -j 2 <many)
	[[ $(wc -l <out) == 4000 ]]
	((many < few + 8000))
}

@test "a setup is made once, --put reaches every sandbox, and a failed setup stops the batch" {
	mkdir data && head -c 300000 /dev/urandom >data/big && ln -s big data/link
	lines 'cat made; cksum <data/link'{,,,,,} >input
	expect 0 sbx-exec --new -j 6 --put data --setup 'echo $$ >made' <input
	all_hold --arg sum "$(cksum <data/big)" 'map(.result.stdout) | length == 6 and (unique | length == 1 and (.[0] | contains($sum)))'
	[[ $stderr == "sbx-exec: running the set-up, once: echo \$\$ >made" ]]
	expect 125 sbx-exec --new -j 2 --setup 'echo tried; false' <input
	all_hold 'map(.error.code) == [range(6) | "setup_failed"]'
	[[ $(grep -cx tried <<<"$stderr") == 1 ]]
}

@test "what cannot go with -j is refused" {
	fails usage "cannot pass 1024" sbx-exec --new -j 5000
	fails usage "above zero" sbx-exec --new -j 0
	fails usage "--label" sbx-exec --new -j 2 -s box
	fails usage "add -i" sbx-exec --new -j 2 true
	fails empty_input "no record" sbx-exec --new -j 2
	expect 125 sbx-exec --new -j 2 --raw
	[[ $stderr == *mixed* ]]
}

@test "a terminal shows progress, and nothing else does" {
	lines 'sleep 0.3' 'sleep 0.3; false' 'sleep 0.3'{,,} >input
	expect 1 on_terminal 'cat input | sbx-exec --new -j 1 >out'
	[[ $output =~ /5\ done,\ [0-9]\ solved,\ 1\ failed,\ [0-9.]+/(s|min),\ 0:[0-9]{2}\ left && $output == *"5/5 done, 4 solved"* ]]
	expect 1 sbx-exec --new -j 1 <input
	[[ ! $stderr ]]
}

@test "sbx-each --stream gives one record for each, whatever its command does" {
	seq 4 | jq -c '{n: .}' >input
	expect 125 sbx-each --stream --resume kept --settings a -- jq -cs 'reverse[] | select(.n != 2) | .seen = true | ., .' <input
	all_hold 'map([.n, .seen // .error.code]) == [[1, true], [2, "command_failed"], [3, true], [4, true]] and all(.sbx_each_id == null)'
	expect 0 sbx-each --stream --resume kept --settings a -- tee sent <input
	[[ $(jq .n sent) == 2 ]]
	expect 0 sbx-each --stream --resume kept --settings a --redo -- tee sent <input
	[[ $(jq -sc 'map(.n)' sent) == '[1,2,3,4]' ]]
	expect 125 sbx-each --stream -- echo 'Welcome to the host!' <input
	all_hold 'length == 4 and all(.error.message | contains("something else than records"))'
}

@test "sbx-each --stream answers before its input ends, and reads on for a command that needs it all" {
	feed() { echo '{"n": 1}' && eventually test -s first; }
	feed | sbx-each --stream cat >first
	[[ ${PIPESTATUS[0]} == 0 && $(jq .n first) == 1 ]]
	seq 40 | jq -c '{n: ., text: ("x" * 100000)}' | sbx-each --stream --jq .n -- tac >numbers
	seq 40 | cmp - numbers
}

@test "sbx-each stops at a hopeless error only with --halt, and never at one that may pass" {
	fail_with() { sbx-each "${@:2}" -- jq -c "if .n == 1 then .error = {code: \"isolation_unavailable\", retryable: $1} else . end"; }
	expect 125 fail_with false --halt <<<'{"n": 1} {"n": 2}'
	all_hold '.[1].error.message | startswith("not started")'
	expect 125 fail_with false <<<'{"n": 1} {"n": 2}'
	all_hold '.[1] == {n: 2}'
	expect 125 fail_with true --halt <<<'{"n": 1} {"n": 2}'
	all_hold '.[1] == {n: 2}'
}

@test "a record whose command was killed is not kept as finished" {
	expect 143 sbx-each --resume kept --settings a sh -c 'cat; kill $$' <<<'{}'
	expect 0 sbx-each --resume kept --settings a jq -c '.again = true' <<<'{}'
	holds .again
}

@test "two signals at once are one, so the command is still waited for" {
	in_background sbx-each bash -c 'trap "sleep 0.3; touch tidied; exit" TERM; touch ready; for n in {1..400}; do sleep 0.05; done' <<<'{}'
	eventually test -e ready
	kill -INT "$pid" && kill -TERM "$pid"
	refute wait "$pid"
	[[ -e tidied ]]
}

@test "an early signal reaches every command, also one that is just being started" {
	seq 32 | jq -c '{}' >input
	for ms in {04..19}; do
		expect 124 timeout --foreground -k 10 "0.0$ms" sbx-each -j 32 sleep 20 <input
	done
}
