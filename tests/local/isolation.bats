# What a guest cannot do.  Each test aims only at canaries and servers of its own.
load ../helpers/common
load containment

@test "the caller's variables and descriptors reach no process of the sandbox" {
	export DEMO_KEY=canary-value
	echo secret >canary
	new_box 7<canary
	mark=$(marker)
	guest "sleep $mark &" 7<canary
	[[ $(wc -c <"/proc/$(keeper_of "$mark")/environ") == 0 ]]
	expect 0 guest 'env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; ls -l /proc/[0-9]*/fd; true' 7<canary
	[[ $output == *HOME=/home/user* && $output != *canary* && $output != *DEMO_KEY* ]]
	[[ $(guest 'ls /proc/self/fd' 7<canary) == $'0\n1\n2\n3' ]]
}

@test "where user namespaces are forbidden, the error has the cause and the fix, and nothing runs" {
	needs_sandbox
	unshare -Ur true || lacking "unshare -Ur"
	fails isolation_unavailable "sysctl user.max_user_namespaces" unshare -Ur sh -c \
		'echo 0 >/proc/sys/user/max_user_namespaces; sbx-exec --new -- touch "$PWD/ran"'
	[[ ! -e ran && ! $(find "$SBX_STATE_DIR" ! -type d) ]]
}

calls() {
	sbx-exec -s box --raw --stdin "$TESTS/local/guest/calls.py" python3 - "$@"
}

@test "the host's files cannot be read, and nothing that comes from the host can be written" {
	echo secret >canary && chmod 755 "$scratch"
	new_box
	refute guest "cat $PWD/canary || cat /proc/1/root$PWD/canary || cat /proc/self/cwd/../..$PWD/canary"
	refute guest 'ls /etc/shadow || ls /root || ls /etc/ssl/private'
	expect 0 guest "awk '\$6 !~ /^ro/ && \$5 !~ /^.(dev|proc)/ { print \$5 }' /proc/self/mountinfo"
	[[ $output == $'/workspace\n/home/user\n/tmp\n/var/tmp' ]]
	expect 1 guest 'touch /etc/passwd /usr/new /new /dev/new /run/sbx/bin/python3'
	[[ $(grep -c 'Read-only file system' <<<"$stderr") == 5 ]]
}

@test "the host's device nodes are bound read-only, and still read and write" {
	make_image
	for root in '' --image=image; do
		new_box ${root:+"$root"}
		guest 'cat /proc/self/mountinfo' >mounts
		[[ $(awk '$5 ~ /^.(dev.(null|zero|full|u?random|tty)|proc.keys)$/ { print substr($6, 1, 3) }' mounts | sort -u) == ro, ]]
		[[ $(awk '$6 !~ /nodev/ && $5 !~ /^.(dev.|proc.keys)/' mounts) == '' ]]
		guest 'echo a >/dev/null && echo a >>/dev/zero && test -w /dev/null && cat /dev/null && read -r _ </dev/urandom'
		expect 1 guest 'cat /etc/passwd >/dev/full'
		[[ $stderr == *"No space left"* ]]
		sbx-delete -s box
	done
}

# The init is not dumpable, so only root can read its memory.
# bats test_tags=root
@test "the init holds neither the proxy's password nor the host's settings" {
	https_proxy=http://name:canary-password@127.0.0.1:1 new_box --allow allowed.invalid --label a=canary-label --env A=canary-env
	mark=$(marker)
	guest "sleep $mark &"
	init=$(pgrep -x sbx-init -P "$(keeper_of "$mark")")
	[[ $(python3 "$TESTS/local/memory.py" "$init" | grep -ao 'canary-[a-z]*' | sort -u) == canary-env ]]
	refute grep -a canary "/proc/$init/cmdline"
	[[ ! $(find "/proc/$init/fd" -lname '*memfd*') ]]
}

@test "the init's program cannot be changed through /proc/self/exe" {
	new_box
	guest 'ln -s /proc/self/exe link'
	sbx-get -s box --raw link | cmp - "$BUILD/libexec/sbx/sbx-init"
	expect 1 guest 'chmod 755 /run/sbx/init'
	[[ $stderr == *Read-only* ]]
}

@test "the guest has no privilege, and is never the host's root" {
	mark=$(marker)
	needs_sandbox
	((EUID != 0)) || in_groups=(setpriv --groups 0)
	"${in_groups[@]}" sbx-create -s box
	expect 0 guest "grep -hE '^(Cap|NoNewPrivs|Seccomp:)' /proc/self/status /proc/1/status | cut -f2 | sort -u; sleep $mark &"
	[[ $output == $'0000000000000000\n1\n2' ]]
	eventually is_sleeping "$mark"
	refute grep -E '^(Uid|Gid|Groups):.*\s0(\s|$)' "/proc/$(pgrep -f "^sleep $mark")/status"
}

@test "the host's processes, name, shared memory and keys are out of sight" {
	mark=$(marker)
	in_background sleep "$mark"
	new_box
	for kind in user mnt pid net ipc uts cgroup; do
		[[ $(guest "readlink /proc/self/ns/$kind") != "$(readlink "/proc/self/ns/$kind")" ]]
	done
	[[ $(guest 'ps -e -o args') != *"$mark"* ]]
	[[ $(guest 'uname -n') == sandbox ]]
	guest 'test -c /proc/keys || ! test -e /proc/keys'
}

@test "the host's sockets and another sandbox's cannot be reached" {
	serve listen.py "@sbx-test-$$" "$scratch/reached"
	serve files.py . "$scratch/reached"
	new_box
	refute guest "curl -s http://127.0.0.1:$port/ || $(connect "@sbx-test-$$")"
	[[ ! -e $scratch/reached ]]
	guest 'touch /tmp/mine /dev/shm/mine mine; python3 -m http.server -b 127.0.0.1 "'"$port"'" &'
	eventually guest "curl -s http://127.0.0.1:$port/mine"
	refute sbx-exec --new -c "curl -s http://127.0.0.1:$port/ || ls /tmp/mine || ls /dev/shm/mine || ls mine"
}

@test "a directory of the host that slips in as a descriptor stays closed" {
	new_box
	[[ $(guard landlock) == files* ]] || lacking Landlock
	mkdir -m 755 open && echo secret >open/canary && chmod 644 open/canary
	mark=$(marker)
	in_background sbx-exec -s box --raw -- python3 -c 'import os, socket, subprocess, sys
server = socket.create_server("door", family=socket.AF_UNIX)
subprocess.Popen(["sleep", sys.argv[1]])
os.open("canary", os.O_RDONLY, dir_fd=socket.recv_fds(server.accept()[0], 1, 1)[1][0])' "$mark" 2>said
	eventually is_sleeping "$mark"
	python3 -c 'import os, socket, sys
door = socket.socket(socket.AF_UNIX)
door.connect(f"/proc/{sys.argv[1]}/cwd/door")
socket.send_fds(door, [b"x"], [os.open("open", os.O_RDONLY)])' "$(pgrep -f "^sleep $mark\$")"
	expect 1 wait "$pid"
	grep -q "Permission denied: 'canary'" said
}

@test "a guest ends at its lifetime even if the init cannot die" {
	mark=$(marker)
	new_box
	guest "sleep $mark &"
	serve stall.py "$(pgrep -P "$(keeper_of "$mark")")"
	sbx-extend -s box --ttl 0.1
	eventually refute is_sleeping "$mark"
}

@test "new namespaces and risky system calls are refused" {
	new_box
	expect 0 calls unshare clone setns mount keyctl bpf perf userfaultfd clone3 io_uring vsock wide_vsock netfilter splice sendfile
	[[ $(cut -d' ' -f2 <<<"$output" | uniq -c | xargs) == '8 EPERM 2 ENOSYS 2 EAFNOSUPPORT 1 EPROTONOSUPPORT 2 EINVAL' ]]
}

@test "the 32-bit entry points are closed" {
	[[ $HOSTTYPE == x86_64 ]] || skip "only x86-64 has them in every process"
	new_box
	echo 'int main(void) { int call = 20; __asm__ volatile("int $0x80" : "+a"(call)); return 0; }' >getpid.c
	sbx-put -s box getpid.c
	guest 'cc getpid.c'
	refute guest ./a.out
}

@test "the init cannot be traced, signalled, limited, slowed or read" {
	new_box
	expect 0 calls ptrace prlimit wide_prlimit nice nice_all affinity idle ionice
	[[ $(cut -d' ' -f2 <<<"$output" | uniq -c | xargs) == '8 EPERM' ]]
	refute guest 'ls /proc/1/fd || cat /proc/1/environ || echo 1000 >/proc/1/oom_score_adj'
	guest 'for signal in STOP KILL TERM INT HUP CHLD; do kill -$signal 1; done'
	expect 124 sbx-exec -s box --timeout 0.3 -c 'kill -STOP -1 $PPID $$'
}

@test "a process cannot slip a timeout by hopping or by changing its tag" {
	mark=$(marker)
	new_box
	expect 124 sbx-exec -s box --timeout 1 -- python3 -c "
import os, resource, time
if os.fork():
    time.sleep(60)
os.setsid()
if os.fork():
    resource.setrlimit(10, (5, 5))
    os.execvp('sleep', ['sleep', '$mark'])
end = time.time() + 20
while time.time() < end:
    if os.fork():
        os._exit(0)"
	refute is_sleeping "$mark"
	[[ $(guest 'a=$(sh -c "echo \$\$"); sleep 0.2; b=$(sh -c "echo \$\$"); echo $((b - a))') == 2 ]]
}

@test "a guest that kills a transfer gets an error, not a wrong file" {
	new_box
	guest 'head -c 20M /dev/zero >big'
	mkfifo pipe && exec 7<>pipe
	in_background sbx-get -s box --raw big >pipe 2>err 7>&-
	eventually guest 'pkill -9 -P 1 -x sbx-init'
	in_background cat pipe >/dev/null 7>&-
	expect 125 wait "${started[-2]}"
	grep -q 'killed inside' err
}

@test "sbx-get trusts nothing that comes from the sandbox, nor waits for it drop by drop" {
	sbx-list
	cd "$SBX_STATE_DIR"/local/*/
	for trick in climb absolute huge through-link lie drip; do
		serve rogue.py "$trick" "$trick"
	done
	cd "$scratch/work"
	for trick in climb absolute huge; do
		fails protocol_error malformed sbx-get -s $trick --to out name
	done
	fails invalid_path link/x sbx-get -s through-link --to out name
	fails io_error "type your key" sbx-get -s lie name
	[[ $stderr != *$'\e'* ]]
	SBX_PATIENCE=0.5 fails sandbox_unresponsive stalled timeout 10 sbx-get -s drip --to out name2
	[[ ! $(find . -type f) ]]
}

@test "no tool waits for ever on a sandbox that has stopped answering" {
	mark=$(marker)
	new_box
	guest "sleep $mark &"
	keeper=$(keeper_of "$mark")
	kill -STOP "$keeper"
	for tool in 'sbx-exec --timeout 0.1 true' sbx-ls 'sbx-extend --ttl 1m'; do
		read -ra words <<<"$tool"
		SBX_PATIENCE=0.1 fails sandbox_unresponsive '' timeout 20 "${words[@]}" <"$scratch/box.json" || break
		answered+=.
	done
	kill -CONT "$keeper"
	[[ $answered == ... ]]
}

@test "descriptors that one guest parks in a socket do not stop another sandbox" {
	ulimit -Sn 256
	new_box
	sbx-create -s hog
	sbx-exec -s hog -- python3 -c 'import os, socket, time
pair = socket.socketpair()
try:
    for _ in range(300): socket.send_fds(pair[0], [b"x"], [0] * 250, socket.MSG_DONTWAIT)
except OSError:
    pass
if not os.fork(): time.sleep(20)'
	guest true
}

# bats test_tags=root
@test "another user cannot reach our sandboxes, even through an open directory" {
	((EUID == 0)) || skip "only root can become another user"
	new_box
	chmod -R a+rwx "$SBX_STATE_DIR" && chmod 755 "$scratch"
	setpriv --reuid 65534 --regid 65534 --clear-groups python3 -c '
import glob, socket, struct, sys
ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
keeper = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
keeper.connect(glob.glob(sys.argv[1] + "/local/*/box")[0])
socket.send_fds(keeper, [struct.pack("IIqq", 1, 3, 0, 0)], [theirs.fileno()])
theirs.close()
assert ours.recv(99) == b""' "$SBX_STATE_DIR"
	chmod -R go-rwx "$SBX_STATE_DIR"
	guest true
}

@test "--probe says how each guard is enforced, and leaves nothing" {
	needs_sandbox
	expect 0 sbx-create --probe
	holds '.sandbox | .deleted and (.guards | keys == ["capabilities", "disk", "landlock", "lifetime", "memory",
		"namespaces", "net", "procs", "syscalls", "uid"] and (.memory | IN("cgroup", "rlimit")))'
	no_sandboxes
}
