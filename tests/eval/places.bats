# The sandboxes that have an interpreter, and those that do not.
load ../image/image
load ../helpers/clouds

@test "a cloud has no interpreter" {
	cloud lizard
	sbx-create >box.json
	fails unsupported '-b local' sbx-eval 1 <box.json
}

@test "a sandbox without Python says what it needs" {
	make_image
	new_box --image image
	fails unsupported python3 sbx-eval -s box 1
	[[ ! $(guest 'ls -A /tmp') ]]
}

@test "a cell sees the setup and the variables, and a copy of the sandbox starts afresh" {
	new_box --env WORD=given --setup 'echo N = 1 >made.py'
	[[ $(sbx-eval -s box --raw 'import made, os; made.N, os.environ["WORD"]') == "(1, 'given')" ]]
	sbx-create -s copy --from box
	expect 0 sbx-eval -s copy '"made" in dir()'
	holds '.result | .value == "False" and .state_lost == false'
}

@test "under --net open, namesakes have their own interpreters, which the host's users cannot reach" {
	new_box --net open
	name=$(sbx-eval -s box --raw 'x = 1; print(open("/proc/self/cmdline").read().split("\0")[3])')
	SBX_STATE_DIR=$scratch/other sbx-create -s box --net open --ttl 1m
	expect 0 env SBX_STATE_DIR="$scratch/other" sbx-eval -s box --raw '"x" in dir()'
	SBX_STATE_DIR=$scratch/other sbx-delete -s box
	[[ $output == False ]]
	expect 0 python3 -S -c 'import socket, sys
own = socket.socket(socket.AF_UNIX); own.connect("\0" + sys.argv[1]); print(own.recv(9))' "$name"
	[[ $output == "b''" && $(sbx-eval -s box --raw x) == 1 ]]
}

# bats test_tags=slow
@test "a container image's own Python runs the cells" {
	needs_sandbox
	python=$(realpath /usr/bin/python3) library=$(/usr/bin/python3 -c 'import os; print(os.path.dirname(os.__file__))')
	make_image
	# shellcheck disable=SC2046 # The paths have no blanks.
	cp -rL --parents "$python" "$library"/{*.py,collections,encodings,importlib,lib-dynload,re} \
		$(ldd "$python" | grep -o '/[^ :]*\.so[^ ]*') image
	ln -s "$python" image/bin/python3
	make_layout image layout '{"WorkingDir": "/app", "Env": ["PATH=/bin"]}'
	new_box --image oci:layout
	sbx-eval -s box 'import os; issue = open("/etc/issue").read()'
	[[ $(sbx-eval -s box --raw 'os.getcwd(), issue') == "('/app', 'mine\\n')" ]]
}
