# A live sandbox outlasts an upgrade, and also its rollback.
load released

# drive RELEASE: does everything that a sandbox can do to "box", with that release's tools.
drive() {
	expect 0 "$1" sbx-list --label job=a
	holds '.sandbox | .id == "local:box" and .limits.procs == 99 and .guards.syscalls == "seccomp"'
	expect 3 "$1" sbx-exec -s box --stdin - -c 'cat; echo "$WORD" >&2; exit 3' <<<in
	holds '.result | .stdout == "in\n" and .stderr == "kept\n" and .exit_code == 3'
	expect 124 "$1" sbx-exec -s box --timeout 0.1 sleep 60
	holds '.result.status == "timeout"'
	mkdir -p tree/sub && head -c 1M /dev/urandom >tree/sub/data && ln -s sub/data tree/link
	"$1" sbx-put -s box tree
	expect 0 "$1" sbx-ls -s box tree/sub
	[[ $output == *data* ]]
	"$1" sbx-get -s box --to copy tree
	diff -r --no-dereference tree copy/tree
	"$1" sbx-exec --new --from box --raw cat tree/link | cmp - tree/sub/data
	"$1" sbx-rm -s box -r tree
	fails file_not_found tree "$1" sbx-get -s box tree
	expect 0 "$1" sbx-extend -s box --ttl 9h
	holds '.sandbox.expires_at | fromdate > now + 8 * 3600'
	expect 0 "$1" sbx-delete -s box
	no_sandboxes
}

# create RELEASE OPTION...
create() { "$1" sbx-create -s box --label job=a --procs 99 --env WORD=kept "${@:2}"; }

@test "today's tools drive a sandbox that has the released keeper and init" {
	create released
	sbx-get -s box --raw /run/sbx/init | cmp - "$RELEASED/libexec/sbx/sbx-init"
	expect 0 sbx-list
	holds '.sandbox.features == ["exec", "files", "extend"]'
	drive today
}

@test "the released tools drive a sandbox of today" {
	create today >record
	expect 0 released sbx-exec echo handed <record
	holds '.result.stdout == "handed\n"'
	drive released
}

@test "patterns work on a released sandbox" {
	create released
	guest 'mkdir -p d/e; touch a.png d/e/b.png c.txt'
	expect 0 sbx-get -s box --to out '**/*.png'
	[[ $(find out -type f | sort) == $'out/a.png\nout/d/e/b.png' ]]
}

@test "a request that a released sandbox does not know is unsupported" {
	create released
	for kind in 0 12 16 1000; do
		expect 1 "$BUILD/tests/request" box "$kind"
		[[ $output == 'unsupported: '* ]]
	done
	[[ $(guest 'echo on') == on ]]
}

@test "a released sandbox has no terminal and no ports" {
	create released
	fails unsupported 'create a new sandbox' sbx-forward -s box 0:80
	expect 125 sbx-exec -s box --tty touch ran
	[[ $stderr == *'create a new sandbox' && ! $(guest ls) ]]
}

@test "a released sandbox keeps its setup and its allowed hosts" {
	echo fetched >page
	serve files.py . "$scratch/log"
	create released --setup "curl -sfO http://127.0.0.1:$port/page" --setup-net --allow "localhost:$port"
	expect 0 sbx-list
	holds --arg host "localhost:$port" '.sandbox | .allow == [$host] and .guards.net == "proxy" and .setup'
	[[ $(guest "cat page; curl -sf http://localhost:$port/page") == $'fetched\nfetched' ]]
	[[ $(guest "curl -s http://127.0.0.1:$port/page --noproxy '' -x \$http_proxy") == *refused* ]]
	drive today
	[[ $(fetches) == 2 ]]
}

@test "a batch of the released sbx-exec goes on when the keeper and the init are upgraded under it" {
	mkdir prefix && cp -r "$RELEASED/bin" "$BUILD/libexec" prefix
	expect 0 prefix/bin/sbx-exec --new -j 2 < <(jq -cn 'range(6) | {exec: "echo \(.)"}')
	all_hold 'map(.result.stdout) == [range(6) | "\(.)\n"]'
}

@test "a released sandbox has no interpreter, and is left as it was" {
	create released
	fails unsupported '' sbx-eval -s box 1
	[[ ! $(guest 'ls -A /tmp; ls -A /dev/shm') ]]
}
