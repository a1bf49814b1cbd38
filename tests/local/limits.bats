# The limits on memory, processes and disk, and the cleanup after a sandbox ends badly.
load ../helpers/common
load containment

hog() { echo "python3 -c 'import time; x = b\"x\" * ($1 << 20); time.sleep(${2:-0})'"; }

@test "a program over the memory limit fails, and that is no timeout or tool error" {
	new_box --memory 128M
	guest "$(hog 60)"
	expect 0 sbx-exec -s box --no-fail -c "$(hog 300)"
	if [[ $(guard memory) == cgroup ]]; then
		holds '.result | .status == "out_of_memory" and .exit_code == 137'
	else
		holds '.result | .status == "exited" and (.stderr | contains("MemoryError"))'
	fi
	expect 137 sbx-exec -s box -c 'kill -9 $$'
	holds '.result.status == "signaled"'
}

@test "under a cgroup the limit covers shared memory and all processes together, and spares the init" {
	new_box --memory 128M
	[[ $(guard memory) == cgroup ]] || skip "no cgroup can be made here"
	expect 137 sbx-exec -s box -- python3 -c 'import os
fd = os.memfd_create("m")
for _ in range(300): os.write(fd, b"x" * 2**20)'
	refute guest "$(hog 80 2) & $(hog 80 2) && wait \$!"
	guest true
}

@test "a fork bomb stops at the limit, which is each sandbox's own, and commands still start" {
	new_box --procs 20
	bomb='import os, time
for count in range(100):
    try:
        if not os.fork():
            time.sleep(30), os._exit(0)
    except OSError:
        break
print(count)'
	[[ $(sbx-exec -s box --raw python3 -c "$bomb") == 19 ]]
	[[ $(sbx-exec --new --procs 20 --raw python3 -c "$bomb") == 19 ]]
	guest 'kill -9 -1'
	eventually guest 'true | true'
}

@test "a sandbox that serves all the requests that it can says so, and that it is worth another try" {
	new_box --procs 300
	mark=$(marker)
	jq -cn 'range(256) | {}' >records
	in_background sbx-exec -s box -i -j 256 -- sleep "$mark" <records >results
	all_sleep() { [[ $(pgrep -cfx "sleep $mark") == 256 ]]; }
	eventually all_sleep
	fails sandbox_busy '256 requests' sbx-exec -s box -- true
	holds .error.retryable
	kill "$pid"
	eventually guest true
}

@test "the disk is limited in bytes and in files, across all writable directories" {
	new_box --disk 4M
	for directory in . '~' /tmp /var/tmp /dev/shm; do
		refute guest "head -c 5M /dev/zero >$directory/big"
		guest "rm $directory/big"
	done
	head -c 5M /dev/zero >big
	fails disk_full "larger --disk" sbx-put -s box big
	[[ ! $(guest 'ls -A') ]]
	refute guest 'seq 5000 | xargs touch 2>/dev/null'
}

@test "a crash cannot start the host's core handler" {
	new_box
	[[ $(guest 'ulimit -c 0 && grep "core file" /proc/self/limits') =~ size\ +1\ +1\  || $(ulimit -Hc) == 0 ]]
}

@test "after kill -9 of a keeper its guests die, and the next tool removes its state and cgroup" {
	for sweeper in 'sbx-list' 'sbx-exec --new true'; do
		mark=$(marker)
		new_box
		guest "sleep $mark &"
		keeper=$(keeper_of "$mark")
		cgroup=$(cgroup_of "$keeper")
		[[ $(guard memory) != cgroup || -d $cgroup ]]
		kill -9 "$keeper"
		eventually refute is_sleeping "$mark"
		[[ $(find "$SBX_STATE_DIR" -name box) ]]
		$sweeper
		[[ ! $(find "$SBX_STATE_DIR" ! -type d) ]]
		eventually test ! -e "$cgroup" # another test's tool may be removing it
	done
}

@test "a name that a crash left behind can be taken again" {
	mark=$(marker)
	new_box
	guest "sleep $mark &"
	keeper=$(keeper_of "$mark")
	kill -9 "$keeper"
	eventually is_gone "$keeper"
	eventually refute is_sleeping "$mark"
	new_box
	guest true
}

@test "delete, expiry and a signal to the keeper leave no process, mount, cgroup or state" {
	for ending in 'sbx-delete -s box' 'sbx-extend -s box --ttl 0.01' 'kill $keeper'; do
		mark=$(marker)
		new_box --allow localhost
		guest "sleep $mark &"
		keeper=$(keeper_of "$mark")
		cgroup=$(cgroup_of "$keeper")
		[[ $(guard memory) != cgroup || -d $cgroup ]]
		proxy=$(pgrep -P "$keeper" sbx-proxy)
		refute grep -q ' - tmpfs sbx ' /proc/self/mountinfo
		eval "$ending"
		eventually is_gone "$keeper"
		is_gone "$proxy"
		refute is_sleeping "$mark"
		[[ ! $(find "$SBX_STATE_DIR" ! -type d) && ! -e $cgroup ]]
	done
}

@test "a cgroup that was asked for and cannot be had is an error" {
	needs_sandbox
	SBX_CGROUP=$PWD fails isolation_unavailable SBX_CGROUP sbx-create
	[[ ! $(ls -A) ]]
	no_sandboxes
}

@test "a stranger's lock on the parent cgroup puts off a sweep, and holds up no tool" {
	mkdir -p "parent/sbx-$(printf %024d 0)"
	exec 7<parent && flock 7
	SBX_CGROUP=$PWD/parent expect 0 timeout 20 sbx-list
	[[ $(ls parent) ]]
	flock -u 7
	SBX_CGROUP=$PWD/parent expect 0 sbx-list
	[[ ! $(ls parent) ]]
}
