# The lifetime of a local sandbox.  ../contract/lifetime.bats has what holds for all backends.
load ../helpers/common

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

@test "a background job ends with its sandbox, and so does that of --new when sbx-exec is killed" {
	mark=$(marker)
	sbx-create -s box
	guest "sleep $mark &"
	eventually is_sleeping "$mark"
	sbx-delete -s box
	refute is_sleeping "$mark"
	in_background sbx-exec --new -c "sleep $mark"
	eventually is_sleeping "$mark"
	kill -9 "$pid"
	eventually refute is_sleeping "$mark"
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

@test "state may lie under a long path, but not in a directory that others can enter" {
	SBX_STATE_DIR+=/$(printf 'x%.0s' {1..200})
	sbx-create | sbx-exec true | sbx-delete
	chmod 755 "$SBX_STATE_DIR"/local/*
	fails io_error "closed to others" sbx-create
}

@test "an option that the backend cannot honour is refused" {
	fails unsupported "use --memory" sbx-create --size large
	fails usage "none or open" sbx-create --net some
}

@test "a create that is killed before its record is printed leaves nothing" {
	needs_sandbox
	mkfifo stalled && exec 4<>stalled
	jq -n '{padding: ("x" * 1000000)}' >record
	in_background sbx-create <record >stalled
	eventually refute no_sandboxes
	kill -9 "$pid"
	eventually no_sandboxes
}

@test "a keeper cannot inherit a killed creator's lock on the state directory" {
	mark=$(marker)
	new_box
	guest "sleep $mark &"
	directory=$(find "/proc/$(keeper_of "$mark")/fd" -lname "$SBX_STATE_DIR/local/*")
	flags=$(sed -n 's/^flags:\t//p' "${directory/fd/fdinfo}")
	((flags & 010000000)) # O_PATH, which takes no lock
}

@test "an interrupted put leaves no draft behind" {
	new_box
	truncate -s 1900M big
	in_background sbx-put -s box big
	has_draft() { [[ $(guest 'ls -A') == .sbx-* ]]; }
	eventually has_draft
	kill "$pid"
	is_empty() { [[ ! $(guest 'ls -A') ]]; }
	eventually is_empty
}
