# Creating, finding, extending and ending sandboxes.
load helpers/common

setup() { enter_scratch && needs_sandbox; }

@test "a handle has an unguessable id, and replaces one that arrives" {
	expect 0 sbx-create --label team=a=b --env GREETING=hello <<<'{"sandbox": "theirs", "mine": 1}'
	holds '.mine == 1 and (.sandbox | (.id | test("^local:[0-9a-f]{24}$")) and .workdir == "/workspace"
		and .labels == {team: "a=b"} and (.expires_at | fromdate - now | . > 1700 and . <= 1800))'
	[[ $(sbx-exec --raw printenv GREETING <<<"$output") == hello ]]
}

@test "a record cannot choose limits, mounts or the network" {
	expect 0 sbx-create <<<'{"sandbox": {"limits": {"procs": 5}, "guards": {"net": "open"}}, "net": "open"}'
	holds '.sandbox | .guards.net == "none" and .limits.procs == 1024'
}

@test "a name is taken once" {
	expect 0 sbx-create -s web_1-a
	holds '.sandbox.id == "local:web_1-a"'
	fails sandbox_exists "sbx-delete -s web_1-a" sbx-create -s web_1-a
	sbx-exec -s local:web_1-a true
}

@test "deleting twice succeeds, also for a record with an error, and then the sandbox is gone" {
	record=$(sbx-create | jq '.error = {message: "earlier"}')
	expect 125 sbx-delete <<<"$record"
	holds '.sandbox.deleted and .error.message == "earlier"'
	record=$(jq 'del(.error)' <<<"$record")
	expect 0 sbx-delete <<<"$record"
	for tool in 'sbx-exec true' 'sbx-get a' 'sbx-put /etc/passwd' sbx-ls 'sbx-rm a' 'sbx-extend --ttl 1m'; do
		read -ra words <<<"$tool"
		fails sandbox_not_found "expired or was deleted" "${words[@]}" <<<"$record"
	done
}

@test "labels select for sbx-list and sbx-delete" {
	sbx-create -s a --label job=1 --label x=y
	sbx-create -s b --label job=1
	sbx-create -s c --label job=2
	[[ $(sbx-list --label job=1 --label x=y --jq .sandbox.id) == local:a ]]
	[[ $(sbx-list -s b --jq .sandbox.id) == local:b ]]
	expect 0 sbx-delete --label job=1
	all_hold 'map(.sandbox | select(.deleted).id) == ["local:a", "local:b"]'
	[[ $(sbx-list --jq .sandbox.id) == local:c ]]
}

@test "a sandbox ends by itself, with its processes and its state" {
	mark=$(marker)
	sbx-create -s box
	guest "sleep $mark &"
	in_background sbx-exec -s box -c 'touch running; sleep 60' >result 2>/dev/null
	eventually guest 'test -e running'
	sbx-extend -s box --ttl 0.1
	eventually test -s result
	jq -en 'input.error.code == "sandbox_not_found"' <result
	eventually refute is_sleeping "$mark"
	[[ ! $(find "$SBX_STATE_DIR" ! -type d) ]]
}

@test "sbx-extend sets the time left" {
	sbx-create -s box --ttl 2
	expect 0 sbx-extend -s box --ttl 2h
	holds '.sandbox.expires_at | fromdate - now | . > 7100 and . <= 7200'
	guest 'sleep 2'
}

@test "the sandbox of --new ends even if sbx-exec is killed" {
	mark=$(marker)
	in_background sbx-exec --new -c "sleep $mark"
	eventually is_sleeping "$mark"
	kill -9 "$pid"
	eventually no_sandboxes
	eventually refute is_sleeping "$mark"
}

@test "a create whose record cannot be printed undoes itself" {
	expect 125 sh -c 'sbx-create >/dev/full'
	expect 125 sbx-create --jq 'error("no")'
	no_sandboxes
}

@test "a sandbox does not keep its creator's pipe open" {
	expect 0 timeout 20 sh -c 'sbx-create 9>&1 | cat'
}

@test "state may lie under a long path, but not in a folder that others can enter" {
	SBX_STATE_DIR+=/$(printf 'x%.0s' {1..200})
	sbx-create | sbx-exec true | sbx-delete
	chmod 755 "$SBX_STATE_DIR"/local/*
	fails io_error "closed to others" sbx-create
}

@test "an option that the backend cannot honour is refused" {
	fails unsupported "use --memory" sbx-create --size large
	fails usage "none or open" sbx-create --net some
}
