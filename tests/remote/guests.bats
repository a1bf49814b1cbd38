# A cloud guest can reach the files and processes through which we talk to it.
load fake

setup() { enter_cloud && new_box; }

guest() { sbx-exec -s "$box" --raw -c "$@"; }

@test "a command that empties /tmp, or claims not to have started, still runs once" {
	fault run drop-after
	fails io_error "removed /tmp/.sbx-jobs" sbx-exec -s "$box" -c 'echo ran >>count; sleep 0.05; find /tmp -mindepth 1 -delete'
	expect 125 sbx-exec -s "$box" -c 'echo ran >>count; touch "/tmp/.sbx-jobs/$SBX_JOB/ended.absent.0"; sleep 0.3'
	[[ $(guest 'wc -l <count') == 2 ]]
}

read_once_held_up() {
	eventually guest 'grep -qs "(split) T" /proc/[0-9]*/stat' </dev/null && guest 'touch go' </dev/null && wc -c
}

@test "output that a slow reader holds up goes on, also from the very end of a piece" {
	# 17 whole pieces are one more than may wait.
	guest 'head -c 34M /dev/zero; until [ -e go ]; do sleep 0.1; done; head -c 1M /dev/zero' --timeout 2m |
		read_once_held_up >count
	[[ $(<count) == $((35 << 20)) ]]
}

@test "a put that loses a piece fails, and leaves no part of the file" {
	head -c 9000000 /dev/zero >big
	guest 'for n in $(seq 3000); do for piece in /tmp/.sbx-*.2.*; do [ ! -e "$piece" ] || { rm "$piece"; exit; }; done; sleep 0.005; done >/dev/null 2>&1 &'
	fault run slow '{"seconds": 0.3, "times": 9}'
	fails io_error "vanished" sbx-put -s "$box" big
	guest 'test ! -e big'
}

# forge LINE: from now on a transfer prints what that line does, as a guest can make it.
forge() {
	copy_tools
	echo "$1" >tools/share/sbx/guest/files.sh
}

@test "a guest cannot make a put take in data" {
	forge 'head -c 20M /dev/zero'
	echo hi >file
	fails protocol_error "not asked for" sbx-put -s "$box" file
}

@test "a guest cannot hold a get up by dripping bytes" {
	forge 'printf "f 644 9 0 \0\0"; for n in $(seq 600); do printf x; sleep 0.1; done'
	SBX_PATIENCE=0.7 fails sandbox_unresponsive stalled sbx-get -s "$box" file
}

@test "a guest cannot fill our memory with a tar header" {
	sbx-put -s "$box" "$BATS_TEST_DIRNAME/endless-header.py"
	forge 'printf "d 755 0 0 \0\0"; python3 /workspace/endless-header.py'
	fails protocol_error "endless tar header" sbx-get -s "$box" --to out directory
}

@test "variables that a guest stores do not reach transfers" {
	guest 'echo "exit 0" >/tmp/.sbx-jobs/env; echo hi >file'
	[[ $(sbx-get -s "$box" --raw file) == hi ]]
}
