# What goes wrong between us and a service.
load fake

setup() { enter_cloud; }

@test "a short command takes at most three requests on one connection, by id or by name" {
	new_box -s mine
	for name in "$box" mine; do
		forget_calls
		expect 0 sbx-exec -s "$name" --stdin <(echo hi) -c 'sleep 0.3; cat'
		holds '.result.stdout == "hi\n"'
		calls 'length <= 3 and (map(.connection) | unique | length) == 1'
	done
}

@test "a missing key, a bad key, no credit and a quota each have their code and the server's words" {
	variable=${PROVIDER^^}_API_KEY
	fails missing_key "_API_KEY" env -u "$variable" sbx-create
	fails usage "line break" env "$variable="$'a\nX-Evil: 1' sbx-create
	fails auth_failed "$PROVIDER answered 401" env "$variable=wrong-0123456789" sbx-create
	[[ $output != *wrong-0123456789* ]]
	fault create credit
	fails no_credit "$PROVIDER answered" sbx-create
	fault create quota
	fails quota_exceeded "$PROVIDER answered" sbx-create
	holds '.error.retryable == false'
	calls 'map(select(.op == "create")) | length == 3'
}

@test "a rate limit is waited out as the server says, and endless faults end" {
	fault create 429 '{"seconds": 1}'
	expect 0 sbx-create
	[[ $stderr == *"retrying in 1 s"* ]]
	fault list 429 '{"seconds": 600}'
	fails rate_limited 429 sbx-list
	forget_calls
	fault list 429 '{"times": 99}'
	fails rate_limited 429 sbx-list
	holds .error.retryable
	calls 'length == 6'
}

@test "a create that fails, or whose answer is lost, makes one sandbox" {
	for kind in 500 500-after drop-after drop-slow; do
		fault create $kind '{"seconds": 0.5}'
		expect 0 sbx-create
		[[ $(fake stats | jq .created) == $((++count)) ]]
	done
	sbx-exec true <<<"$output"
}

@test "a create whose answer is lost is not sent again while the list lags" {
	cloud "$PROVIDER" --list-lag 2
	fault create 500-after
	expect 0 sbx-create
	[[ $(fake stats | jq .created) == 1 ]]
}

@test "a create that may still be under way is not sent again, unless its name makes that safe" {
	fault create drop
	SBX_PATIENCE=0.5 expect "$(on_daytona 0 125)" sbx-create
	live "$(on_daytona 1 0)"
}

@test "a sandbox that fails to start is deleted" {
	fault create fail-start
	expect 125 sbx-create
	eventually live 0
}

@test "a command runs once, whatever becomes of its request" {
	new_box
	for kind in 429 500 500-after drop drop-after drop-slow cut; do
		fault run $kind '{"seconds": 0.2}'
		expect 5 sbx-exec -s "$box" --stdin <(echo $kind) -c 'tee -a count; seq 100 >&2; exit 5'
		holds --arg kind $kind '.result | .stdout == $kind + "\n" and .stderr_bytes == 292'
	done
	[[ $(sbx-exec -s "$box" --raw -c 'sleep 0.2; xargs <count') == '429 500 500-after drop drop-after drop-slow cut' ]]
	# Only the start that was refused with 429 is sent again under its id.
	calls '[.[].body | tostring | scan("[0-9a-f]{24}-[0-9]+(?=\\W+start)")] | length > 7 and length - (unique | length) == 1'
}

@test "files arrive whole through random faults" {
	new_box
	head -c 5000000 /dev/urandom >big
	fault write drop-after && fault read 500
	fake chaos '{"seed": 1, "rate": 0.15}'
	sbx-put -s "$box" big
	sbx-get -s "$box" --raw big | cmp - big
	[[ $(fake stats | jq .faults) -gt 2 ]]
}

@test "a file that is longer than it said is not cut silently" {
	new_box
	fails io_error "changed its size" sbx-put -s "$box" /proc/sys/kernel/random
}

@test "an extension whose answer is lost counts once" {
	new_box
	fault extend drop-after
	sbx-extend -s "$box" --ttl 1h
	fake sandboxes | jq -e '.[0].seconds_left | . > 3590 and . < 3602'
	fault extend drop-slow '{"seconds": 1.5}'
	sbx-extend -s "$box" --ttl 2h
	sleep 1.5
	fake sandboxes | jq -e '.[0].seconds_left | . > 7180 and . < 7202'
}

@test "a sandbox is not called deleted because the address is wrong" {
	new_box
	# shellcheck source=/dev/null
	source <(sed -n 's|^export .*|&/x|p' "$scratch/cloud.env")
	fails provider_error 404 sbx-delete -s "$box"
	live 1
}

@test "the helper answers a request that it does not know as unsupported, and goes on" {
	expect 0 python3 -B "$TESTS/remote/send-requests.py" "$BUILD/libexec/sbx/sbx-remote" "$PROVIDER" 0 9 999 4294967295
	[[ $(grep -c '^unsupported ' <<<"$output") == 4 ]]
	[[ ! -e $scratch/calls && ! -e $SBX_CACHE_DIR ]]
}

@test "a new helper deletes the sandbox of a killed one, whose sockets close one by one" {
	copy_tools
	# tail holds the socket for requests open.
	printf '#!/bin/bash\ntail --pid=$PPID -f /dev/null & exec %q "$@"\n' "$BUILD/libexec/sbx/sbx-remote" \
		>tools/libexec/sbx/sbx-remote
	in_background sbx-exec --new sleep 60 >result
	eventually has_call run
	kill -9 "$(pgrep -P "$pid")"
	eventually live 0
	expect 125 wait "$pid"
	jq -en 'input | .sandbox.deleted and (.error.message | contains("helper"))' <result
}

@test "a snapshot is not left behind by Ctrl-C, nor on Daytona by a lost answer" {
	new_box
	signal_in_flight INT snapshot sbx-create --from "$box"
	expect 130 wait "$pid"
	[[ $(fake snapshots) == '[]' ]]
	fault snapshot drop-after
	expect "$(on_daytona 0 125)" sbx-create --from "$box"
	[[ $(fake snapshots) == '[]' || $stderr == *"may be left"* ]]
}

@test "a snapshot that fails is deleted, and on Lizard one counts only once a copy is warm" {
	new_box
	fault snapshot fail-start
	fails provider_error "did not finish the snapshot" sbx-create --from "$box"
	[[ $(fake snapshots) == '[]' ]]
	[[ $PROVIDER == lizard ]] || return 0
	fault get_snapshot suspended
	fails provider_error ": suspended" sbx-create --from "$box"
	forget_calls
	fault get_snapshot cold '{"times": 3}'
	sbx-create --from "$box"
	calls 'map(.op) | .[:index("create")] | map(select(. == "get_snapshot")) | length > 3'
}

@test "a batch keeps its order, and Ctrl-C in the middle of one leaves nothing" {
	seq 6 | jq -c '{exec: "echo \(.)"}' >input
	[[ $(sbx-exec --new -j 3 --jq .result.stdout <input | xargs) == '1 2 3 4 5 6' ]]
	fault create held '{"skip": 2}'
	in_background sbx-exec --new -j 3 -i sleep 60 <input
	eventually has_counted created 8
	eventually has_counted faults 1
	kill -INT "$pid"
	fake release '{}'
	expect 130 wait "$pid"
	eventually live 0
	forget_calls
	expect 125 env "${PROVIDER^^}_API_KEY=wrong" sbx-exec --new -j 2 <input
	all_hold 'map(.error.code) == [range(6) | "auth_failed"]'
	calls 'length <= 2'
}

@test "expiry in mid-run is told from a missing file" {
	new_box
	fails file_not_found nope sbx-get -s "$box" nope
	in_background sbx-exec -s "$box" -c 'touch running; sleep 60' >result
	eventually sbx-get -s "$box" running
	fake expire '{}'
	expect 125 wait "$pid"
	jq -en 'input.error.code == "sandbox_not_found"' <result
	fails sandbox_not_found "$PROVIDER answered 404" sbx-get -s "$box" nope
}

@test "a key follows no redirect" {
	serve files.py . "$scratch/reached"
	fault list redirect "{\"location\": \"http://127.0.0.1:$port/\"}"
	fails provider_error "redirects are not followed" sbx-list
	[[ ! -e $scratch/reached ]]
}

@test "TLS is verified" {
	openssl req -x509 -newkey ed25519 -nodes -subj /CN=fake -addext subjectAltName=IP:127.0.0.1 -out cert -keyout key
	cloud "$PROVIDER" --tls cert key
	fails provider_unreachable certificate sbx-list
	refute has_call list
	CURL_CA_BUNDLE=cert expect 0 sbx-exec --new true
}

@test "the key is in no argument, record or guest" {
	new_box
	in_background sbx-exec -s "$box" -c 'env; touch running; sleep 60' >result
	eventually sbx-get -s "$box" running
	[[ $(ps -o args= --ppid "$pid") == "sbx-remote $PROVIDER sbx-exec" ]]
	kill "$pid" && expect 143 wait "$pid"
	grep -q PATH= result
	refute grep -F "$KEY" result
	calls --arg key "$KEY" 'map(del(.headers)) | tostring | contains($key) | not'
}

@test "Ctrl-C or kill -9 while a create is in flight leaves nothing" {
	for signal in INT KILL; do
		signal_in_flight $signal create sbx-create
		expect $((128 + $(kill -l $signal))) wait "$pid"
		eventually has_counted created $((++count))
		eventually live 0
	done
}

@test "no sandbox is left after many runs with random faults and interrupts" {
	model "$(fenced 'print(1)')"
	SBX_PATIENCE=3 python3 -B "$TESTS/remote/soak.py" "$origin" "${SBX_TEST_RUNS:-8}"
	eventually live 0
}

@test "a list of an unknown shape is an error, never an empty account" {
	needs_case
	item=$(by_provider '{"items": [{"uid": "a"}]}' '{"sandboxes": [{"uid": "a"}]}' '[{"uid": "a"}]')
	for body in '{"data": [{"id": "a"}]}' '{"items": {}, "sandboxes": {}}' "$item" \
		'{"items": [], "sandboxes": [], "nextCursor": 2, "nextPageToken": 2}' "$(by_provider '[]' '[]' '{}')"; do
		fault list answer "$(jq -cn --arg body "$body" '{status: 200, $body}')"
		fails provider_error "unknown shape" sbx-list
	done
	expect 0 sbx-list
	[[ ! $output ]]
}

@test "an extension that the service does not show is reported, and no time is added twice" {
	[[ $PROVIDER == lightning ]] || skip "only Lightning adds time"
	new_box
	fault extend 500
	expect 0 sbx-extend -s "$box" --ttl 1h
	[[ $stderr != *"did not move"* ]]
	fake sandboxes | jq -e '.[0].seconds_left | . > 3580 and . < 3602'
	cloud lightning --fixed-timeout
	new_box
	for _ in 1 2; do
		expect 0 sbx-extend -s "$box" --ttl 1h
		[[ $stderr == *"did not move"* ]]
		fake sandboxes | jq -e '.[0].seconds_left | . > 3580 and . < 3602'
	done
	fault extend 500-after
	fails provider_error "not asked again" sbx-extend -s "$box" --ttl 2h
	sbx-extend -s "$box" --ttl 2h
	fake sandboxes | jq -e '.[0].seconds_left | . > 7180 and . < 7203'
}
