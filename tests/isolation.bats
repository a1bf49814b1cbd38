# What a guest cannot do.  Each test aims only at canaries and servers of its own.
load helpers/common

setup() { enter_scratch; }

@test "the caller's variables and descriptors reach no process of the sandbox" {
	export DEMO_KEY=canary-value
	echo secret >canary
	new_box 7<canary
	guest 'sleep 60 &' 7<canary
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
