# A slip on the command line, or a full disk, leads to no false "solved", stray key or leaked sandbox.
load ../helpers/common

setup() { enter_scratch && needs_sandbox; }

@test "an empty check is refused, since every program would pass it" {
	model "$(fenced 'raise SystemExit(1)')"
	fails usage "--check is empty" sbx-loop --check '' task
	fails usage "--check is empty" sbx-loop --check ' ' task
	fails invalid_record "'exec' is empty" sbx-loop <<<'{"task": "t", "exec": ""}'
	fails invalid_record "'exec' is empty" sbx-loop <<<'{"task": "t", "exec": {"command": "\n"}}'
	requests 'length == 0'
	expect 1 sbx-loop --attempts 1 --check 'python3 main.py' <<<'{"task": "t", "exec": ""}'
}

@test "the program cannot replace its suite under another spelling of the name" {
	model "$(fenced 'def test_a(): pass')"
	echo 'def test_a(): assert False' >test_a.py
	fails usage "the tests and the program are both" sbx-loop --tests test_a.py --file ./test_a.py task
}

@test "an empty --to is refused, and a --log may start with a dash" {
	model "$(fenced 'print(1)')"
	fails usage "--to needs" sbx-loop --get out --to '' task
	expect 0 sbx-loop --no-judge --log -x task
	rm ./-x/*.json
	expect 0 sbx-loop --no-judge --log -x --resume task
	requests 'length == 1'
}

@test "an option that can have no effect gets a warning" {
	warnings() { sbx-loop --dry-run "$@" 2>&1 >/dev/null | grep -c 'warning: .* no effect' || true; }
	echo text >notes.txt
	[[ $(warnings --depth 1 --budget 9 --exclude a --peek --check true task -- word) == 5 ]]
	[[ $(warnings --docs notes.txt --depth 1 --budget 99 --put notes.txt --exclude a --peek task -- word) == 0 ]]
	[[ $(warnings --debug task) == 0 ]]
}

@test "the unfinished file of -o reaches neither the guest nor the model" {
	model "$(fenced 'import os; print(*sorted(os.listdir()))')"
	touch data
	sbx-loop --no-judge --json --put . -o answer.json task
	jq -e '.result.stdout == "data main.py\n"' answer.json
	[[ $(prompt 1) == *"- data "* && $(prompt 1) != *.sbx-* ]]
}

@test "an empty --api-key sends no key, as with llm-gen" {
	model "$(fenced 'print(1)')"
	expect 0 sbx-loop --no-judge --api-key '' task
	requests 'map(.headers.Authorization) == [null]'
}

@test "with two vendors' keys, each goes only to its own vendor" {
	provider anthropic "$(fenced 'print(1)')"
	OPENAI_API_KEY=key-of-openai expect 0 sbx-loop --no-judge --base-url "$ANTHROPIC_BASE_URL/v1" task
	requests 'map(.headers.Authorization) == ["Bearer key-of-anthropic"]'
	expect 0 sbx-loop --dry-run --api-key sk-ant-another task
	[[ $stderr == *"$ANTHROPIC_BASE_URL/v1/messages"* ]]
	expect 0 sbx-loop --dry-run --api-key sk-proj-another task
	[[ $stderr == *https://api.openai.com/* ]]
}

# in_small_tmpdir MOUNT-OPTIONS COMMAND...
in_small_tmpdir() {
	unshare -m sh -c 'mount -t tmpfs -o "$0" small "$TMPDIR" && exec "$@"' "$@"
}

# bats test_tags=root
@test "a temporary directory that fills up is named, and leaves no sandbox" {
	unshare -m true || lacking "mount namespaces"
	model "$(fenced 'print(1)')"
	jq -cn '{task: "t", padding: ("x" * 100000)}' >large.json
	fails io_error "'$TMPDIR/" in_small_tmpdir size=64k sbx-loop --no-judge --log log <large.json
	no_sandboxes
	for files in 4 8 12; do
		fails io_error "set TMPDIR" in_small_tmpdir "nr_inodes=$files" sbx-loop --no-judge --json task
		no_sandboxes
	done
}
