# The rules that every tool shares.  These tests use `sbx-each cat` as a tool that changes nothing.
load ../helpers/common

same() { sbx-each "$@" cat; }

@test "records pass through in order, compact or indented, with the user's keys" {
	expect 0 same <<<$'{"a": 1, "mine": {"x": [null, "\\u0000é"]}}{"a": 2}\n{\n  "a": 3\n}'
	[[ $output == $'{"a":1,"mine":{"x":[null,"\\u0000é"]}}\n{"a":2}\n{"a":3}' ]]
}

@test "a BOM, CRLF and blank lines are ordinary input, also where two files were joined" {
	expect 0 same < <(printf '\xef\xbb\xbf\r\n{"a":1}\r\n\r\n\xef\xbb\xbf{"a":2}\r\n\r\n')
	all_hold '. == [{a: 1}, {a: 2}]'
}

@test "malformed JSON is one error with its position, after the records before it" {
	expect 125 same <<<$'{"a":1}\n{"a":,}\n{"a":3}'
	all_hold 'length == 2 and .[0].a == 1 and
		(.[1].error | .code == "invalid_json" and (.message | contains("line 2, column 6")))'
	fails invalid_json "at EOF" same <<<'{"a": 1'
}

@test "input that is not UTF-8 is refused, not misread" {
	fails invalid_json "not UTF-8 text at line 2" same < <(printf '\n{"task":"caf\xe9 au lait"}')
	fails invalid_json "not UTF-8" same < <(echo '{"a":1}' | iconv -t UTF-16)
}

@test "half of a surrogate pair becomes U+FFFD, and every record is answered" {
	expect 0 same <<<'{"a":1} {"a":"\ud83d"} {"\uDE00":"\ud83d\ud83d\ude00\\ud83d"} {"a":4} {"a":5}'
	all_hold '. == [{a: 1}, {a: "\ufffd"}, {"\ufffd": "\ufffd😀\\ud83d"}, {a: 4}, {a: 5}]'
}

@test "a value that is no object fails alone" {
	expect 125 same <<<'[{"a":1}] {"a":2} 7'
	all_hold 'map(.error.code) == ["invalid_record", null, "invalid_record"]'
	[[ $stderr == *"jq -c '.[]'"* ]]
}

# bats test_tags=slow
@test "an endless record is refused by name" {
	fails too_large "64 MiB" same < <(printf '{"a":"' && yes | tr -d '\n')
}

@test "deep nesting is refused by name" {
	fails too_large "256" same < <(printf '{"a":' && yes '[' | head -n 300 && yes ']' | head -n 300 && echo '}')
}

@test "a record from a newer format is refused" {
	expect 0 same <<<'{"sbx_version": 1}'
	fails invalid_record "newer sbx" same <<<'{"sbx_version": 2}'
}

@test "each record is answered before the next is read" {
	mkfifo in
	exec 7<>in
	in_background sbx-each cat <in >out 7>&-
	echo '{"a":1}' >&7
	eventually grep -q '"a":1' out
}

@test "empty input is an error, except for sbx-create and sbx-delete" {
	for tool in sbx-exec sbx-put sbx-get sbx-ls sbx-rm llm-gen llm-judge sbx-loop; do
		fails empty_input "no record" "$tool"
	done
	expect 0 sbx-delete
	[[ ! $output ]]
	needs_sandbox
	expect 0 sbx-create
	holds .sandbox.id
}

@test "a record with an error is passed on unworked by every tool" {
	record='{"mine":1,"error":{"tool":"x","code":"y","message":"z"}}'
	for tool in sbx-{create,exec,put,get,ls,rm,delete,loop} llm-{gen,judge}; do
		expect 125 "$tool" <<<"$record"
		[[ $output == "$record" && ! $stderr ]]
	done
}

@test "every tool has --help and --version, and refuses unknown and abbreviated flags" {
	for tool in "$BUILD"/bin/*; do
		expect 0 "$tool" --help
		[[ $output == "usage: ${tool##*/} "* ]]
		expect 0 "$tool" --version
		[[ $output =~ ^${tool##*/}\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
		fails usage "unknown option '--vers'" "$tool" --vers
	done
}

@test "a bad value names the flag and what it takes" {
	fails usage "--ttl needs a duration" sbx-create --ttl soon
	fails usage "--ttl needs a duration" sbx-create --ttl=0
	fails usage "--memory needs a size" sbx-create --memory -1G
	fails usage "--procs needs a whole number" sbx-create --procs 1.5
	fails usage "--env needs KEY=VALUE" sbx-create --env FOO
	fails usage "--ttl needs a value" sbx-create --ttl
	fails usage "--new takes no value" sbx-exec --new=1
	fails usage "unexpected operand 'x'" sbx-create x
	fails usage "--ttl is required" sbx-extend
	fails unsupported "no backend 'moon'" sbx-create -b moon
	fails invalid_sandbox "../x" sbx-exec -s ../x true
}

@test "a wrong type names the field" {
	fails invalid_record "'sandbox' must be" sbx-ls <<<'{"sandbox": 7}'
	fails invalid_record "'sandbox.id' must be a string, not null" sbx-ls <<<'{"sandbox": {}}'
	fails invalid_record "'paths[1]' must be a string" sbx-rm <<<'{"sandbox": "x", "paths": ["a", 1]}'
	fails invalid_record "'exec.command[0]' must not hold a NUL" sbx-exec --new <<<'{"exec": {"command": ["a\u0000"]}}'
	fails invalid_record "unknown key 'timout' in 'exec'" sbx-exec --new <<<'{"exec": {"timout": 1}}'
	fails invalid_record "unknown key 'txt' in 'files[0]'" sbx-put <<<'{"sandbox": "x", "files": [{"txt": ""}]}'
	fails invalid_record "'task' must be a string" llm-gen <<<'{"task": ["a"]}'
}

@test "an error that -i would have avoided says so" {
	fails missing_field "-i reads it" sbx-put -s box <<<'{"files": []}'
}

@test "--jq prints strings raw, is compiled before any work, and keeps errors off stdout" {
	expect 0 same --jq '.a, {b: .a}' <<<'{"a": "x y"}'
	[[ $output == $'x y\n{"b":"x y"}' ]]
	expect 125 sbx-each --jq '.[' touch ran <<<'{}'
	[[ ! $output && $stderr == *"does not compile"* && ! -e ran ]]
	expect 125 same --jq .a.b <<<'{"a": 1}'
	[[ ! $output && $stderr == *"filter failed"* ]]
	expect 125 same --jq . <<<'{"error": {"tool": "t", "message": "earlier"}}'
	[[ ! $output && $stderr == *earlier* ]]
}

@test "-o replaces the file only on success, and otherwise prints to stdout" {
	echo old >out && chmod 640 out
	expect 125 same -o out <<<'{"a":1} 2'
	all_hold 'length == 2'
	[[ $(<out) == old ]]
	expect 0 same -o out <<<'{"a":1}'
	[[ ! $output && $(<out) == '{"a":1}' && $(stat -c %a out) == 640 && $(ls -A) == out ]]
	fails file_not_found "cannot write 'no/out'" sbx-each -o no/out touch ran <<<'{}'
	[[ ! -e ran ]]
}

@test "-o writes into a pipe and does not replace it" {
	mkfifo pipe
	in_background cat pipe >got
	expect 0 same -o pipe <<<'{"a":1}'
	eventually grep -q '"a":1' got
	[[ -p pipe ]]
}

@test "a full disk is status 125 with the cause" {
	expect 125 sh -c 'sbx-each cat >/dev/full' <<<'{}'
	[[ $stderr == *"No space left"* ]]
	expect 125 same -o /dev/full <<<'{"a":1}'
	all_hold '.[0].a == 1 and .[1].error.code == "disk_full"'
}

@test "over several records the status is 125 for any error, else 1 for any failure" {
	expect 7 sbx-each sh -c 'cat; exit 7' <<<'{}'
	expect 1 sbx-each sh -c 'cat; exit 7' <<<'{} {}'
	expect 125 sbx-each sh -c 'cat; exit 7' <<<'{} {"error": 1}'
}

@test "sbx-each keeps the record when its command prints none" {
	fails command_failed "status 3" sbx-each sh -c 'exit 3' <<<'{"id": 5}'
	holds '.id == 5'
}

@test "control characters are escaped on a terminal, which is not read" {
	printf '{"a": "\\u001b[2J\\u009bx"}' >in
	expect 0 on_terminal 'sbx-each --jq .a cat <in; sbx-each cat <in; sbx-each cat'
	[[ $output == $'\\u001b[2J\\u009bx\r\n{"a":"\\u001b[2J\\u009bx"}\r\n{}\r' ]]
}

@test "the tools that call no model do not load libcurl" {
	for tool in "$BUILD"/bin/sbx-{create,exec,put,get,delete}; do
		refute grep -q libcurl <(ldd "$tool")
	done
	grep -q libcurl <(ldd "$BUILD/bin/llm-gen")
}

@test "-o escapes control characters when its output reaches a terminal after all" {
	needs_sandbox
	export line='printf "%65534s" | tr " " x; printf "😀\033[2J\302\233"'
	expect 0 on_terminal 'sbx-exec --new -o out --jq .result.stdout -c "$line; exit 1"
		sbx-exec --new -o out -c "$line; exit 1"; sbx-exec --new -o /dev/tty --jq .result.stdout -c "$line"'
	[[ $(grep -cF 'x😀\u001b[2J\u009b' <<<"$output") == 3 && $output != *$'\e'* ]]
	on_terminal 'sbx-exec --new -o out --jq .result.stdout -c "$line"'
	[[ $(<out) == *$'\e[2J'* ]]
}

# on_full_disk MOUNT-OPTIONS COMMAND...: runs it with a file system at "full" that takes no more.
on_full_disk() {
	mkdir -p full
	unshare -rm sh -c 'mount -t tmpfs -o "$0" full full && { cat /dev/zero >full/filler; } 2>/dev/null
		"$@"; status=$?; ! ls -A full | grep -v filler && exit $status' "$@"
}

@test "-o on a full disk sends the answer to stdout" {
	needs_sandbox
	for options in size=4k size=4k,nr_inodes=2; do
		fails disk_full "'full/out'" on_full_disk $options sbx-each -o full/out cat <<<'{"a": "answer"}'
		holds '.a == "answer"'
		expect 125 on_full_disk $options sbx-each -o full/out --jq .a cat <<<'{"a": "answer"}'
		[[ $output == answer && $stderr == *"No space left"* ]]
		model "$(fenced 'print(42)')"
		expect 125 on_full_disk $options llm-gen -o full/out --raw task
		[[ $output == 'print(42)' && $stderr == *"No space left"* ]]
	done
}

@test "-o on a full disk still prints the records that were under way" {
	needs_sandbox
	both='touch "began$SBX_EACH_NUMBER"; until [ -e began2 ]; do sleep 0.01; done; cat'
	expect 125 on_full_disk size=4k sbx-each -j 2 -o full/out sh -c "$both" <<<'{"a":1} {"a":2}'
	all_hold 'map([.a, .error.code]) == [[1, "disk_full"], [2, null]]'
}

@test "sbx-loop prints its answer if the disk of -o is full" {
	needs_sandbox
	model "$(fenced 'print(6 * 7)')"
	expect 125 sbx-loop -o /dev/full --no-judge task
	[[ $output == *'print(6 * 7)'*42* ]]
}

@test "a record is printed as jq prints it, whatever its characters, keys and depth" {
	jq -cn '([range(300), 8232, 65533, 128512] | implode) as $all
		| {($all): $all, "": [[], {}, "", null, true, false, -0.5, 12345678901], deep: (reduce range(12) as $n ($all; [{a: ., $n}]))}' >record
	expect 0 same <record
	[[ $output == "$(<record)" ]]
}

@test "--answer prints each part of a record that has something to show, and no record that has failed" {
	expect 0 same --answer <<<'{"solution": {"prefix": "Why.", "file": "a.py"}, "sbx_packages": {"names": ["x", "y"]},
		"sbx_tests": {"file": "t.py", "generated": false}, "files": [{"path": "t.py", "text": "t"}, {"path": "a.py", "text": "a\n"}],
		"result": {"stdout": "", "stderr": "e\n"}, "fetched": [{"to": "p"}, {"to": "q"}], "verdict": {"decision": "retry", "explanation": "no"}}'
	[[ $output == "$(printf 'Why.' && printf '\n\n--- %s ---\n%s' packages 'x y' a.py a output '(nothing)' stderr e files $'p\nq' 'not solved' no)" ]]
	expect 125 same --answer <<<'{"solution": {"prefix": "Why."}, "error": {"tool": "t", "message": "broke"}}'
	[[ ! $output && $stderr == *broke* ]]
	expect 125 same --answer --jq . <<<'{}'
	[[ $stderr == *'only one of'* ]]
}
