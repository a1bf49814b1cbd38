# An ordinary user's limits under systemd and cgroup v2.  boot.sh runs this as root in a virtual machine.
load ../helpers/common

MANAGER=/sys/fs/cgroup/user.slice/user-1000.slice/user@1000.service
TAKE_40M='vec(\$x, 40 << 20, 8) = 1'

setup_file() { ln -sf "$BUILD"/bin/* /usr/local/bin; }
# shellcheck disable=SC2034 # expect writes there.
setup() { scratch=$(mktemp -d); }
teardown() {
	systemctl kill --signal=CONT user@1000.service 2>/dev/null || true
	[[ ${BATS_TEST_COMPLETED-} ]] || without_login 'sbx-list | sbx-delete'
}

# Each of these runs a shell line as the user.  A login goes through PAM, as one over ssh does.
in_session() { runuser -l user -c "$1"; }
without_login() { setpriv --reuid user --regid user --clear-groups env -i -C / HOME=/home/user PATH="$PATH" sh -c "$1"; }
manager() { without_login "XDG_RUNTIME_DIR=/run/user/1000 $1"; }

start_manager() { systemctl start user@1000.service; }

nothing_is_left() {
	refute pgrep '^sbx-' >/dev/null && [[ ! $(find /sys/fs/cgroup /run/user /run/systemd/transient -name 'sbx-*') ]]
}

# One process of 40 MB fits in the sandbox, and two do not.  The writer keeps its memory while the reader lives.
holds_together() {
	local writer="perl -e \"$TAKE_40M; 1 while print 1\"" reader="perl -e \"getc; $TAKE_40M\""
	expect 0 without_login "sbx-exec -s box -c 'echo | $reader'"
	expect 137 without_login "sbx-exec -s box -- bash -o pipefail -c '$writer | $reader'"
	holds '.result.status == "out_of_memory"'
}

@test "without a user manager, the limit is an rlimit, and nothing is said" {
	expect 0 without_login 'sbx-create --probe'
	holds '.sandbox.guards.memory == "rlimit"'
	[[ ! $stderr ]]
	# The guest sees its limit, and not that of the service which runs these tests.
	[[ $(without_login 'sbx-exec --new --raw --memory 64M cat /sys/fs/cgroup/memory.max') == $((64 << 20)) ]]
}

@test "from a login, processes share the limit, and the sandbox outlives the logout" {
	expect 0 in_session 'grep -q "/session-.*scope$" /proc/self/cgroup && sbx-create -s box --memory 64M'
	holds '.sandbox.guards.memory == "cgroup"'
	holds_together
	[[ $(loginctl show-user user -P State) == closing ]]
	without_login 'sbx-delete -s box'
	eventually refute systemctl -q is-active user@1000.service
	eventually nothing_is_left
}

@test "from a user's service, processes share the limit, and stopping the service ends the sandbox" {
	start_manager
	manager 'systemd-run --user -q -u job -p Type=oneshot -r sbx-create -s box --memory 64M'
	holds_together
	manager 'systemctl --user stop job'
	eventually nothing_is_left
	[[ ! $(manager 'systemctl --user list-units --all --no-legend "sbx-*"') ]]
}

@test "the guest sees its own cgroup alone, and cannot raise the limit" {
	start_manager
	expect 2 without_login 'sbx-exec --new --raw --memory 64M -c "cd /sys/fs/cgroup; cat /proc/self/cgroup memory.max
		stat -fc %T .; find . -mindepth 1 -type d; echo max >memory.max"'
	[[ $output == $'0::/\n67108864\ncgroup2fs' && $stderr == *'Read-only file system'* ]]
}

@test "--probe says cgroup for a user and for root, unless SBX_CGROUP declines" {
	start_manager
	expect 0 without_login 'sbx-create --probe; sbx-create --probe --memory 8M; SBX_CGROUP=none sbx-create --probe'
	all_hold 'map(.sandbox.guards.memory) == ["cgroup", "cgroup", "rlimit"]'
	expect 0 sbx-create --probe
	holds '.sandbox.guards.memory == "cgroup"'
	eventually nothing_is_left
}

@test "SBX_CGROUP still names the parent, and then no scope is made" {
	start_manager
	manager "systemd-run --user -q --scope env SBX_CGROUP=$MANAGER/app.slice sbx-create -s box --memory 64M"
	[[ $(cgroup_of "$(pgrep sbx-keeper)") =~ /app.slice/sbx-[0-9a-f]+$ ]]
	without_login 'sbx-delete -s box'
	eventually nothing_is_left
}

@test "a batch asks for fewer scopes than it has records, and a killed keeper leaves none" {
	start_manager
	scopes() { journalctl --sync && journalctl -q --grep '^Started sbx-' | wc -l; }
	before=$(scopes)
	expect 0 without_login 'yes {} | head -n 12 | sbx-exec --new -i -- cat /proc/self/cgroup'
	all_hold 'length == 12 and all(.result.stdout == "0::/\n")'
	made=$(($(scopes) - before))
	((made > 0 && made < 8))
	eventually nothing_is_left
	without_login 'sbx-create'
	kill -9 "$(pgrep sbx-keeper)"
	eventually nothing_is_left
}

@test "a stalled manager gives the rlimit, and starts no scope when it wakes" {
	start_manager
	kill -STOP "$(systemctl show -P MainPID user@1000.service)"
	expect 0 without_login 'timeout 60 sbx-create -s box'
	holds '.sandbox.guards.memory == "rlimit"'
	kill -CONT "$(systemctl show -P MainPID user@1000.service)"
	[[ ! $(manager 'systemctl --user list-units --all --no-legend "sbx-*"') ]]
	without_login 'sbx-exec -s box true && sbx-delete -s box'
	eventually nothing_is_left
}
