# Creating, finding, extending and deleting sandboxes, as every backend must.
load backend

setup() { enter_backend; }

left() { jq -e "$1" >/dev/null <<<"$(jq '.sandbox.expires_at | fromdate - now' <<<"$output")"; }

@test "a handle replaces one that arrives, and --env reaches every command" {
	expect 0 create --env "GREETING=it's \$HOME" --env job=mine <<<'{"sandbox": "theirs", "mine": 1}'
	holds '.mine == 1 and (.sandbox | (.id | startswith(env.SBX_BACKEND + ":")) and .workdir == "/workspace"
		and .labels == {} and .guards.net == "none")'
	left '. > 500 and . <= 602'
	[[ $(SBX_BACKEND=local sbx-exec --raw -c 'echo "$GREETING $job"; pwd' <<<"$output") == $'it\'s $HOME mine\n/workspace' ]]
	[[ $(sbx-exec --raw --env job=other printenv job <<<"$output") == other ]]
}

# bats test_tags=smoke
@test "a name is taken once, and works like the id" {
	id=$(create -s web_1-a | jq -r .sandbox.id)
	fails sandbox_exists "sbx-delete -s" sbx-create -s web_1-a
	sbx-exec -s "$SBX_BACKEND:web_1-a" touch mine
	sbx-exec -s "$id" test -e mine
	[[ $(sbx-list -s web_1-a --jq .sandbox.id) == "$id" ]]
	sbx-delete -s web_1-a
	fails sandbox_not_found "$id" sbx-exec -s "$id" true
}

@test "deleting twice succeeds, also for a record with an error, and then the sandbox is gone" {
	record=$(create | jq '.error = {message: "earlier"}')
	expect 125 sbx-delete <<<"$record"
	holds '.sandbox.deleted and .error.message == "earlier"'
	record=$(jq 'del(.error)' <<<"$record")
	expect 0 sbx-delete <<<"$record"
	for tool in 'sbx-exec true' 'sbx-get a' 'sbx-put /etc/passwd' sbx-ls 'sbx-rm a' 'sbx-extend --ttl 1m'; do
		read -ra words <<<"$tool"
		fails sandbox_not_found "expired or was deleted" "${words[@]}" <<<"$record"
	done
}

@test "sbx-list shows every sandbox" {
	create <<<'{} {} {} {} {}' | jq -r .sandbox.id >made
	all_listed() { [[ $(sbx-list --jq .sandbox.id | grep -cFf made) == 5 ]]; }
	eventually all_listed
}

@test "labels select for sbx-list and sbx-delete, or are refused" {
	job=job=$RANDOM$RANDOM
	create -s a --label "$job" --label x=y=z >first || { jq -en 'input.error.code == "unsupported"' first && return; }
	b=$(create --label "$job" | jq -r .sandbox.id)
	create -s c --label job=other
	expect 0 sbx-list --label "$job" --label x=y=z
	holds --slurpfile first first '.sandbox | .id == $first[0].sandbox.id and (.labels | keys) == ["job", "x"]'
	expect 0 sbx-delete --label "$job"
	all_hold --arg b "$b" 'length == 2 and all(.sandbox.deleted) and any(.sandbox.id == $b)'
	sbx-exec -s c true
}

@test "sbx-extend sets the time left, and does not add to it" {
	create -s box
	for _ in 1 2; do
		expect 0 sbx-extend -s box --ttl 40m
		left '. > 2380 and . <= 2402'
	done
}

@test "--new gives each record a sandbox of its own, and deletes it" {
	echo data >given
	expect 1 sbx-exec --new --put given <<<'{"sandbox": "box", "exec": "cat given; touch mine"} {"exec": "test -e mine"}'
	all_hold '.[0].result.stdout == "data\n" and .[1].result.exit_code == 1 and all(.sandbox.deleted)'
	fails sandbox_not_found "no sandbox" sbx-ls < <(head -n 1 <<<"$output")
	fails usage "add --new" sbx-exec -s box --memory 1G true
}

@test "the sandbox of --new ends even if sbx-exec is killed" {
	in_background sbx-exec --new -s box --ttl 5m --raw -c 'echo up; sleep 60' >out
	eventually test -s out
	kill -9 "$pid"
	eventually refute sbx-ls -s box
}

@test "a create whose record cannot be printed undoes itself" {
	expect 125 sh -c 'sbx-create --ttl 5m -s box >/dev/full'
	fails sandbox_not_found box sbx-ls -s box
}

@test "a sandbox does not keep its creator's pipe open" {
	timeout 60 sh -c 'sbx-create --ttl 5m 9>&1 | cat' >"$scratch/made"
}

# bats test_tags=smoke
@test "a setup runs once, and later sandboxes start from its files" {
	line='head -c 9 /dev/urandom | base64 >made; echo noise'
	expect 0 sbx-exec --new --raw --setup "$line" -c 'cat made; rm made'
	[[ $output && $stderr == *noise* ]]
	first=$output
	expect 0 sbx-exec --new --raw --setup "$line" cat made
	[[ $output == "$first" && ! $stderr ]]
	fails setup_failed "status 3" sbx-create --setup 'echo why; exit 3'
	expect 0 sbx-cache --prune
	holds --arg line "$line" '.sbx_setup | .command == $line and .removed'
}

@test "a clone has its source's files but not its variables, and goes its own way" {
	create -s box --env A=1
	guest 'echo one >file'
	expect 0 sbx-exec --new --from box --raw -c 'cat file; rm file; echo "[$A]"'
	[[ $output == $'one\n[]' ]]
	guest 'test -e file'
}

# bats test_tags=smoke
@test "the loop repairs a program, and leaves nothing of the first attempt" {
	model "$(fenced $'import subprocess\nopen("left", "w")\nsubprocess.Popen(["sleep", "77"])\nexit(1)')" "$(fenced 'print(42)')"
	expect 0 sbx-loop --json --ttl 5m --check 'python3 main.py && ! test -e left && ! grep -qsxz "7[7]" /proc/*/cmdline' task
	holds '.attempt == 2 and .result.stdout == "42\n" and .sandbox.deleted'
}
