# Runs the vendors' own SDKs against our fake clouds, so that a fake cannot share a mistake with our client.
load ../helpers/common
load ../helpers/clouds

setup() {
	enter_scratch
	[[ -x ${SBX_TEST_VENV-}/bin/python ]] || { echo "run this with 'make test-interop'" && return 1; }
}

# sdk VERB [ID]: see drive.py.  It gets none of our environment, so no key, proxy or address of the user's.
sdk() {
	env -i HOME="$HOME" timeout 120 "$SBX_TEST_VENV/bin/python" -I -B "$TESTS/interop/drive.py" \
		"$SBX_BACKEND" "$port" "$@"
}

id_of_new() {
	sbx-create -n --jq .sandbox.id "$@"
}

sdk_works() {
	cloud "$1" --page 2
	sdk tour
	calls 'map(.op) | unique | length == 11 and all(. != "other")'
}

# our_tour OPTION...: what drive.py's tour does.  The options are those of its create_custom.
our_tour() {
	local box copy custom
	box=$(id_of_new --ttl 10m)
	expect 7 sbx-exec -s "$box" --raw --cwd /tmp --env WORD=hi -c 'echo "$WORD in $PWD"; exit 7'
	[[ $output == "hi in /tmp" ]]
	head -c 5000000 /dev/urandom >big
	expect 0 sbx-put -s "$box" big
	expect 0 sbx-list
	all_hold --arg box "$box" 'length == 4 and any(.sandbox.id == $box)'
	expect 0 sbx-extend -s "$box" --ttl 20m
	fake sandboxes | jq -en 'input | any(.seconds_left > 1140 and .seconds_left <= 1202)'
	copy=$(id_of_new --from "$box")
	sbx-get -s "$copy" --raw big | cmp - big
	custom=$(id_of_new --net none --allow sbx.invalid --allow 192.0.2.1 --env COLOUR=red "$@")
	expect 0 sbx-exec -s "$custom" --raw -c 'echo "$COLOUR"'
	[[ $output == red ]]
	for box in "$box" "$copy" "$custom"; do
		expect 0 sbx-delete -s "$box"
	done
	live 3
	[[ $(fake snapshots) == '[]' ]]
}

# requests_match PROVIDER OPTION...
requests_match() {
	cloud "$1" --page 2
	sdk tour
	mv "$scratch/calls" sdk.log
	our_tour "${@:2}"
	python3 -I -B "$TESTS/interop/compare.py" "$1" "$scratch/calls" sdk.log
}

tools_use_its_sandbox() {
	local id
	cloud "$1"
	id=$(sdk make)
	expect 0 sbx-get -s "$1:$id" --raw /tmp/note
	[[ $output == "from the SDK" ]]
	expect 3 sbx-exec -s "$1:$id" -c 'printf changed >/tmp/note; echo A; echo B >&2; exit 3'
	holds '.result | .stdout == "A\n" and .stderr == "B\n"'
	[[ $(sdk use "$id") == changed ]]
	expect 0 sbx-delete -s "$1:$id"
	live 0
}

it_uses_our_sandbox() {
	local box
	cloud "$1"
	box=$(id_of_new)
	printf 'from our tools' >note
	expect 0 sbx-put -s "$box" --to /tmp note
	[[ $(sdk use "${box#"$1":}") == "from our tools" ]]
	expect 0 sbx-get -s "$box" --raw /tmp/reply
	[[ $output == "read by the SDK" ]]
	sdk end "${box#"$1":}"
	fails sandbox_not_found "" sbx-exec -s "$box" -- true
}

# refuses PROVIDER PATH BODY TEXT
refuses() {
	cloud "$1"
	expect 0 curl -sS -w ' %{http_code}' -H "Authorization: Bearer $KEY" -H "X-API-Key: $KEY" \
		-H 'Content-Type: application/json' --data "$3" "$origin/$2"
	[[ $output == *"$4"*" 400" ]]
}

@test "the driver ends an SDK that turns to another address" {
	cloud lizard
	expect 3 python3 -I -B - "$TESTS/interop" "$port" <<-'END'
		import contextlib, runpy, socket, sys
		with socket.create_server(("127.0.0.1", 0)) as other:
		    runpy.run_path(sys.argv[1] + "/drive.py")["confine"](int(sys.argv[2]))
		    socket.create_connection(("127.0.0.1", int(sys.argv[2])))
		    print("reached the fake", flush=True)
		    with contextlib.suppress(BaseException):
		        socket.socket().connect(other.getsockname())
	END
	[[ $output == "reached the fake" && $stderr == "refused to reach"* ]]
}

@test "the fakes refuse a field, or a type, that the SDKs do not have" {
	refuses daytona api/sandbox '{"image": "python"}' "unknown field 'image'"
	refuses daytona api/sandbox '{"domainAllowList": ["a.invalid"]}' "domainAllowList cannot be"
	refuses lightning v1/core/sandboxes '{"name": "a", "labels": {}}' "unknown field 'labels'"
	refuses lightning v1/core/sandboxes '{"name": "a", "timeout": 1000}' "timeout cannot be"
	refuses lizard api/sandboxes '{"name": "a"}' "unknown field 'name'"
	refuses lizard api/sandboxes '{"timeoutMs": "1000"}' "timeoutMs cannot be"
}

@test "daytona: its SDK works against the fake" {
	sdk_works daytona
}

@test "daytona: our requests are those of its SDK" {
	DAYTONA_TARGET=eu requests_match daytona --image python:3.13 --memory 2G --disk 5G --label job=tour
}

@test "daytona: our tools use a sandbox that its SDK made" {
	tools_use_its_sandbox daytona
}

@test "daytona: its SDK uses a sandbox that our tools made" {
	it_uses_our_sandbox daytona
}

@test "lightning: its SDK works against the fake" {
	sdk_works lightning
}

@test "lightning: our requests are those of its SDK" {
	requests_match lightning --image python:3.13 --size cpu-2 --disk 5G
}

@test "lightning: our tools use a sandbox that its SDK made" {
	tools_use_its_sandbox lightning
}

@test "lightning: its SDK uses a sandbox that our tools made" {
	it_uses_our_sandbox lightning
}

@test "lizard: its SDK works against the fake" {
	sdk_works lizard
}

@test "lizard: our requests are those of its SDK" {
	LIZARD_PROJECT_ID=project-1 requests_match lizard --image base --size small --label job=tour
}

@test "lizard: our tools use a sandbox that its SDK made" {
	tools_use_its_sandbox lizard
}

@test "lizard: its SDK uses a sandbox that our tools made" {
	it_uses_our_sandbox lizard
}
