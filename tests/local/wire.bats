# The wire only grows: see sbx-wire(7).  tests/compat has the tests that need the released build.
load ../helpers/common

socket_of() { echo "$SBX_STATE_DIR/local/$(uname -n)/$1"; }

# raw VERSION KIND DETAIL [BODY]: sends that message to "box".
raw() { python3 -I -S "$TESTS/helpers/raw-request.py" "$(socket_of box)" "$@"; }

@test "a sandbox reports its features to every tool that prints its handle" {
	new_box
	for line in "cat $scratch/box.json" sbx-list 'sbx-extend -s box --ttl 1h'; do
		expect 0 sh -c "$line"
		holds '.sandbox.features == ["exec", "files", "extend", "reply_fields", "usage", "limits", "watch", "warm", "stream"]'
	done
}

@test "the largest note still leaves room for the features" {
	needs_sandbox
	long=$(printf '%0200d' 0)
	labels=()
	for i in {100..253}; do labels+=(--label "k$i=$long"); done
	# The last label grows until the note is as long as it may be.
	for ((step = 256, size = 1; step; step /= 2)); do
		! sbx-create "${labels[@]}" --label "x=$(printf "%0$((size + step))d" 0)" >made || ((size += step))
	done
	fails too_large '32 KiB' sbx-create "${labels[@]}" --label "x=$(printf "%0$((size + 1))d" 0)"
	expect 0 sbx-create "${labels[@]}" --label "x=$(printf "%0${size}d" 0)"
	holds '.sandbox.features[-1] == "stream"'
}

@test "an unknown request is unsupported, and the sandbox goes on working" {
	new_box
	for kind in 0 9 12 18 1000; do
		expect 1 "$BUILD/tests/request" box "$kind"
		[[ $output == 'unsupported: '*'create a new sandbox' ]]
	done
	[[ $(raw 1 1000 1) == $'1 11\nunsupported '* ]]
	[[ $(raw 1 1000 1 'a body') == $'1 11\nunsupported '* ]]
	[[ $(guest 'echo on') == on ]]
}

@test "a known request that is malformed is not called unsupported" {
	new_box
	for kind in 4 17; do
		expect 1 "$BUILD/tests/request" box "$kind"
		[[ $output == 'protocol_error: '* ]]
	done
}

@test "a keeper answers any version, and sends fields only to a tool that reads them" {
	new_box
	expect 0 raw 2 1 1
	[[ $output == $'1 9\n{'*$'}\nfeature=exec\n'* ]]
	expect 0 raw 1 1 0
	[[ $output == $'1 9\n{'*'}' ]]
}

@test "the tools list, use and delete a sandbox of a later release" {
	no_sandboxes
	serve later-sandbox.py "$(socket_of later)"
	expect 0 sbx-list
	holds '.sandbox | .id == "local:later" and .features == ["exec", "new"]'
	expect 7 sbx-exec -s later true
	holds '.result | .stdout == "later\n" and .stdout_bytes == 6'
	expect 0 "$BUILD/tests/request" later 1000
	[[ $output == $'weight=12\ncolour=a=b' ]]
	expect 0 sbx-delete -s later
	no_sandboxes
}
