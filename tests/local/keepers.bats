# From its second record on, a batch reuses its keepers: the host's processes that each own a sandbox.
load ../helpers/common

setup() { enter_scratch && needs_sandbox; }

open_batch() {
	mkfifo questions answers
	in_background sh -c 'exec sbx-exec --new "$@" <questions >answers' - "$@"
	exec 4>questions 5<answers
}

send() { $JQ -cn --arg line "$1" '{exec: $line}' >&4; }

keepers() { pgrep -P "$pid" -r R,S,D -x sbx-keeper; }

# A free keeper holds a socket for its next record (descriptor 3), and has closed descriptors 4 and 5.
are_free() {
	for keeper in $(keepers); do
		[[ -L /proc/$keeper/fd/3 && ! -L /proc/$keeper/fd/4 && ! -L /proc/$keeper/fd/5 ]] || return
	done
}

# ask LINE: runs a shell line in the batch, sets output, and waits until the keeper is free or gone.
ask() {
	send "$1"
	read -r -t 20 output <&5
	output=$($JQ -er '.result | select(.exit_code == 0) | .stdout' <<<"$output")
	eventually are_free
}

@test "one keeper serves record after record, gathers no descriptors, and none sees an earlier one" {
	look='ls -A . ~ /tmp /dev/shm /proc/self/fd; echo /proc/[0-9]*; cat /proc/sysvipc/shm; grep -c :1FBB /proc/net/tcp; ulimit -n; umask'
	litter='touch a ~/b /tmp/c /dev/shm/d && ipcmk -M 9 && python3 -c "import os, socket, time
server = socket.create_server((str(), 0x1FBB))
os.fork() or time.sleep(60)"'
	open_batch --allow example.test --setup true
	ask "$look"
	first=$output
	for _ in {1..4}; do
		ask "$litter"
		echo "$(keepers) $(find "/proc/$(keepers)/fd" | wc -l)" >>seen
		ask "$look"
		[[ $output == "$first" ]]
	done
	[[ $(wc -l <seen) == 4 && $(sort -u seen | wc -l) == 1 ]]
}

# bats test_tags=root
@test "the socket on which keepers offer themselves stays outside the sandbox" {
	((EUID == 0)) || skip "only root sees the init's descriptors"
	mark=$(marker)
	open_batch --allow example.test
	ask true
	ask true
	send "sleep $mark"
	keeper=$(keeper_of "$mark")
	offers=$(readlink "/proc/$keeper/fd/7")
	[[ $offers == socket:* && $(pgrep -cP "$keeper") == 2 ]]
	for child in $(pgrep -P "$keeper"); do
		[[ $(ls -l "/proc/$child/fd") != *"$offers"* ]]
	done
}

@test "a cgroup is used again only while it is empty, and goes with its keeper" {
	new_box
	[[ $(guard memory) == cgroup ]] || skip "no cgroup can be made here"
	open_batch
	for _ in 1 2 3; do ask true; done
	first=$(cgroup_of "$(keepers)")
	ask true
	[[ $(cgroup_of "$(keepers)") == "$first" ]]
	sh -c 'echo $$ >"$0/cgroup.procs" && head -c 40M /dev/zero >ballast' "$first"
	ask true
	second=$(cgroup_of "$(keepers)")
	[[ ! -e $first && -d $second ]]
	keeper=$(keepers)
	kill -9 "$keeper"
	eventually is_gone "$keeper"
	sbx-list
	eventually test ! -e "$second"
	ask true
	third=$(cgroup_of "$(keepers)")
	[[ -d $third ]]
	kill -9 "$pid"
	eventually test ! -e "$third"
}

@test "a record that runs out of memory or of lifetime does not harm the next" {
	open_batch --memory 1G --ttl 3s
	ask true
	for line in 'python3 -c "b\"x\" * (1200 << 20)"' 'sleep 20'; do
		send "$line"
		read -r -t 20 output <&5
		jq -e '.result.exit_code != 0' <<<"$output"
		eventually are_free
		ask 'echo on'
		[[ $output == on ]]
	done
}

@test "a free keeper may be killed, and ends with its batch" {
	open_batch
	ask true
	ask true
	for signal in KILL TERM; do
		keeper=$(keepers)
		kill -"$signal" "$keeper"
		eventually is_gone "$keeper"
		ask 'echo on'
		[[ $output == on ]]
	done
	keeper=$(keepers)
	kill -9 "$pid"
	eventually is_gone "$keeper"
	no_sandboxes
}

@test "a burst leaves only some of its keepers waiting" {
	mark=$(marker)
	open_batch -j 48
	for _ in {1..48}; do send "sleep $mark"; done
	all_run() { [[ $(pgrep -fc "^sleep $mark\$") == 48 ]]; }
	eventually all_run
	pgrep -f "^sleep $mark\$" | xargs kill
	few_wait() { are_free && (($(keepers | wc -l) < 36)); }
	eventually few_wait
}

@test "a keeper that is told to end takes its own record with it, and no later one" {
	mark=$(marker)
	open_batch
	ask true
	send "sleep $mark"
	keeper=$(keeper_of "$mark")
	kill "$keeper"
	read -r -t 20 output <&5
	jq -e .error <<<"$output"
	eventually is_gone "$keeper"
	ask 'echo on'
	[[ $output == on ]]
}
