# How the options map onto a service.
load fake

setup() { enter_cloud --page 3; }

# asked FILTER: true of the request that made the one live sandbox.
asked() { fake sandboxes | jq -e "length == 1 and (.[0].request | $1)"; }

@test "a lifetime is always sent, and the network is closed unless it is asked for" {
	serve files.py .
	sbx-create -s shut
	fake sandboxes | jq -e '.[0].seconds_left | . > 1790 and . <= 1800'
	refute sbx-exec -s shut curl -sf "http://127.0.0.1:$port/"
	expect 0 sbx-exec --new --net open curl -sf "http://127.0.0.1:$port/"
	holds '.sandbox.guards.net == "open"'
}

@test "--allow, --image and --size reach the service" {
	needs_case
	expect 0 sbx-create --allow a.invalid --allow '*.b.invalid' --size "$(by_provider large cpu-2 small)"
	holds '.sandbox | .allow == ["a.invalid", "*.b.invalid"] and .guards.net == "allow"'
	asked "$(by_provider '.domainAllowList == "a.invalid,*.b.invalid" and .snapshot == "daytona-large"' \
		'.networkPolicy == {mode: "custom", allowedDomains: ["a.invalid", "*.b.invalid"]} and .instanceType == "cpu-2"' \
		'.allowedHosts == ["a.invalid", "*.b.invalid"] and .internetAccess == false and .size == "small"')"
	sbx-delete <<<"$output"
	eventually live 0
	read -ra options < <(by_provider '--image python:3.13 --disk 4.5G --memory 2G' '--image python:3.13 --disk 4.5G' '--image base')
	sbx-create "${options[@]}"
	asked "$(by_provider '.buildInfo.dockerfileContent == "FROM python:3.13\n" and .disk == 5 and .memory == 2' \
		'.image == "python:3.13" and .storageGb == "5"' '.template == "base"')"
}

@test "what a service cannot do is refused before any request" {
	needs_case
	for words in '--procs 9' '--mount /usr' '--memory 1G' '--allow a.invalid:8080' '--setup true --setup-disk 1G' \
		'--from local:box' "$(by_provider '--image a:1 --size large' '--label a=b' '--image a:1')"; do
		read -ra options <<<"$words"
		fails unsupported '' sbx-create "${options[@]}"
	done
	[[ $PROVIDER != daytona ]] || fails usage "needs a name" sbx-create --image $'a\nRUN b'
	[[ ! -s $scratch/calls ]]
}

@test "a lifetime is shortened, or that is refused" {
	new_box
	if [[ $PROVIDER == lightning ]]; then
		fails unsupported "cannot shorten" sbx-extend -s "$box" --ttl 1m
	else
		sbx-extend -s "$box" --ttl 1m
		fake sandboxes | jq -e '.[0].seconds_left <= 60'
	fi
}

@test "a server that ignores the network fields loses its sandbox" {
	[[ $PROVIDER == daytona ]] || cloud lizard # Only these two fakes have this fault.
	fault create ignore-network
	fails unsupported "did not set the network" sbx-create
	live 0
}

@test "other people's sandboxes are listed page by page, can be used by id, and are left alone" {
	theirs=$(fake sandboxes '{"count": 7}' | jq -r '.[6]')
	[[ $(sbx-list | wc -l) == 7 ]]
	[[ $(sbx-exec -s "$PROVIDER:$theirs" --raw pwd) == /workspace ]]
	sbx-exec --new true
	sbx-delete -s nothing
	sbx-delete --label a=b
	eventually live 7
}

@test "a setup has the network and its sandboxes do not; snapshots go when they are done with" {
	serve files.py .
	fetch="curl -sf http://127.0.0.1:$port/"
	sbx-create -s a --setup "$fetch >page" &
	sbx-create -s b --setup "$fetch >page"
	wait $!
	[[ $(fake snapshots | jq length) == 1 ]]
	sbx-exec --new --from a -c "test -s page && ! $fetch"
	[[ $(fake snapshots | jq length) == 1 ]]
	fails auth_failed "another key" env "${PROVIDER^^}_API_KEY=other" sbx-cache --prune
	sbx-cache --prune
	[[ $(fake snapshots) == '[]' && ! $(sbx-cache) ]]
	eventually live 2
}

@test "endless output does not fill the sandbox" {
	new_box
	expect 0 sbx-exec -s "$box" -c 'for n in 1 2 3 4 5 6; do head -c 10M /dev/zero; sleep 0.1; done; sleep 0.3; du -sm /tmp >&2'
	holds '.result | .stdout_bytes == 62914560 and (.stderr | split("\t")[0] | tonumber) < 20'
	[[ $(sbx-exec -s "$box" --raw du -sm /tmp) == 1* ]]
}

@test "pruning waits for whoever is rebuilding that setup" {
	sbx-exec --new --setup true true
	exec {lock}<"$(echo "$SBX_CACHE_DIR"/snapshot-v1/.*.lock)"
	flock "$lock"
	in_background sbx-cache --prune 2>said
	eventually grep -q waiting said
	[[ $(fake snapshots | jq length) == 1 ]]
	flock -u "$lock"
	wait "$pid"
	[[ $(fake snapshots) == '[]' ]]
}

@test "a setup gets its files, and their contents and its hosts choose the snapshot" {
	mkdir needs && echo one >needs/list
	copy() { sbx-exec --new --raw --setup 'cp needs/list copy' --setup-file needs/list "$@" cat copy; }
	[[ $(copy) == one && $(copy) == one && $(fake snapshots | jq length) == 1 ]]
	echo two >needs/list
	[[ $(copy) == two && $(fake snapshots | jq length) == 2 ]]
	[[ $PROVIDER != daytona ]] || [[ $(copy --allow a.invalid) == two && $(fake snapshots | jq length) == 3 ]]
}

@test "a terminal and a forwarded port are unsupported, and no sandbox is made for them" {
	expect 125 sbx-exec --new --tty
	[[ $stderr == *'cannot open a terminal'*'use -b local' && $(fake stats | jq .created) == 0 ]]
	new_box
	fails unsupported 'use -b local' sbx-forward -s "$box" 0:80
	expect 125 sbx-exec -s "$box" --tty
	[[ $stderr == *'use -b local' ]]
}

@test "a size gets a template that it can run" {
	[[ $PROVIDER == lizard ]] || skip "only Lizard has templates"
	fails unsupported "base claude codex" sbx-create --size nano --image interpreter
	fails unsupported "--size big" sbx-create --size big --image pi
	[[ ! -s $scratch/calls ]]
	sbx-create --size nano
	asked '.template == "base" and .size == "nano"'
}

@test "a setup is built once in each project or region" {
	variable=$(by_provider DAYTONA_TARGET '' LIZARD_PROJECT_ID)
	[[ $variable ]] || skip "the key alone chooses the project"
	for scope in $(by_provider 'us eu us' '' 'project-1 project-2 project-1'); do
		env "$variable=$scope" sbx-exec --new --setup 'touch made' cat made
	done
	[[ $(fake snapshots | jq length) == 2 ]]
	sbx-cache --prune
	[[ $(fake snapshots) == '[]' ]]
}

@test "a setup whose key names no project is used only in its own" {
	[[ $PROVIDER == lizard ]] || skip "only Lizard has projects"
	sbx-exec --new --setup true true
	entry=$(echo "$SBX_CACHE_DIR"/snapshot-v1/*)
	key=$(printf 'account=%s\0setup=true\0memory=0\0disk=0\0' "$(jq -r .account "$entry")" | sha256sum)
	jq 'del(.version)' "$entry" >old && rm "$entry" && mv old "${entry%/*}/${key:0:32}"
	for n in 1 2; do
		LIZARD_PROJECT_ID=project-$n sbx-exec --new --setup true true
		[[ $(fake snapshots | jq length) == "$n" ]]
	done
}
