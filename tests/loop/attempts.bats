# An attempt of sbx-loop leaves nothing but caches for the next.  SBX_TEST_BACKEND chooses the backend.
load ../helpers/common
load ../helpers/clouds

setup() {
	enter_scratch && needs_sandbox
	[[ ${SBX_TEST_BACKEND:-local} == local ]] || cloud "$SBX_TEST_BACKEND"
}

only_local() { [[ ! ${SBX_BACKEND-} ]] || skip "a cloud lacks this"; }

# second_sees FIRST SECOND OPTION...: runs two attempts.  Sets seen, to what the second printed, and
# sandbox, to "kept" or "replaced".
second_sees() {
	model "$(fenced "set -e; mkdir -p ~/.npm/kept; $1; echo done; exit 1" sh)" \
		"$(fenced "[ -d ~/.npm/kept ] && echo kept || echo replaced; $2; true" sh)"
	rm -rf log
	expect 0 sbx-loop --no-judge --json --language shell --attempts 2 --log log "${@:3}" task
	$JQ -es 'any(.result.stdout == "done\n")' log/*/*-sbx-exec.out.json
	seen=$($JQ -r .result.stdout <<<"$output")
	sandbox=${seen%%$'\n'*} seen=$(sed 1d <<<"$seen" | xargs)
	echo "the sandbox was $sandbox, and the second attempt saw: $seen"
}

@test "ordinary work costs no new sandbox" {
	mkdir project && echo 'def test_a(): pass' >project/test_a.py && (cd project && make_wheel)
	second_sees '{ python3 -m pytest project; pip install --no-index project/*.whl; git init; echo "int main(){}" | cc -x c -o /tmp/a -; } >&2
		ln -s /usr lib/link; mkfifo pipe; mktemp -d >&2; (while :; do : >busy; done) & :' 'ls . lib' --put project --setup 'mkdir lib; ln -s a lib/b; touch lib/a'
	[[ $sandbox == kept && $seen == '.: lib main.sh project lib: a b' ]]
}

@test "no name saves a file from the cleaning" {
	second_sees 'mkdir -p /tmp/.sbx-jobs/{left,left-0} /tmp/.sbx-jobs-left ~/.cache-left
		touch /tmp/.sbx-jobs{.left,-left/a,/left/a,/left-0/left,/left.txt} /var/tmp/left "/tmp/left
		over" /dev/shm/.sbx-jobs-left; echo left >>/dev/shm/.sbx-jobs; echo "export LEFT=left" >/tmp/.sbx-jobs/env' \
		'find ~ /tmp /var/tmp /dev/shm -name "*left*"; grep -s left /dev/shm/.sbx-jobs; echo $LEFT'
	[[ $sandbox == kept && ! $seen ]]
}

@test "the output of an earlier attempt's commands is gone, and --env stays" {
	second_sees 'echo $((6 * 7))left >&2' 'grep -rl "4[2]left" /tmp; echo $A' --env A=mine
	[[ $sandbox == kept && $seen == mine ]]
}

@test "the top directories get their modes back, and lose their times" {
	second_sees 'chmod 2700 . ~; chmod 555 /var/tmp /dev/shm; touch -d 2001-01-01 . ~ /tmp /var/tmp /dev/shm' \
		'stat -c %a . ~ /var/tmp /dev/shm; stat -c "%x %y" . ~ /tmp /var/tmp /dev/shm | grep 2001-'
	[[ $sandbox == kept && $seen == '755 755 1777 1777' ]]
}

@test "extended attributes and access lists of directories do not survive" {
	python3 -c 'import os; os.setxattr(os.memfd_create("a"), "user.a", b"")' || lacking "attributes on tmpfs"
	list='python3 -c "import os; print(*[a for p in (\".\", \"lib\", \"/home/user\", \"/tmp\") for a in os.listxattr(p)])"'
	for directory in . lib /home/user /tmp; do
		second_sees "python3 -c 'import os; os.setxattr(\"$directory\", \"user.left\", b\"1\")'" "$list" --setup 'mkdir lib; touch lib/a'
		[[ ! $seen ]]
	done
	acl=0200000001000700ffffffff04000700ffffffff20000700ffffffff
	second_sees "python3 -c 'import os; os.setxattr(\".\", \"system.posix_acl_default\", bytes.fromhex(\"$acl\"))'" 'touch new; stat -c %a new'
	[[ $seen == 644 ]]
}

@test "a setup's directories keep their names and modes, and its cached files their contents" {
	made='mkdir lib ~/.cache; touch lib/a; echo made >~/.cache/model'
	look='stat -c "%n %a" lib/ lib/*; cat ~/.cache/model; find lib ! -newermt 2002-01-01 -type d'
	for change in 'chmod 700 lib' 'mv lib other' 'echo spoiled >~/.cache/model' 'rm -r ~/.cache'; do
		second_sees "$change" "$look" --setup "$made"
		[[ $seen == 'lib/ 755 lib/a 644 made' ]]
	done
	second_sees 'touch lib/b ~/.cache/new; touch -d 2001-01-01 lib' "$look; ls ~/.cache" --setup "$made"
	[[ $sandbox == kept && $seen == 'lib/ 755 lib/a 644 made model new' ]]
}

@test "a link or a file in a cache's place is removed, and a closed cache is opened" {
	for make in 'ln -s /workspace' touch; do
		second_sees "$make ~/.cache" 'ls -A ~'
		[[ $sandbox == kept && $seen == .npm ]]
	done
	second_sees 'mkdir -p ~/.cache/a; chmod 0 ~/.cache/a ~/.cache' 'touch ~/.cache/a/b && echo open'
	[[ $sandbox == kept && $seen == open ]]
}

@test "read-only directories that an attempt leaves are cleaned without a new sandbox" {
	second_sees 'mkdir -p a/b/c ~/go/mod; touch a/b/c/d ~/go/mod/e; chmod 0 a/b/c a/b; chmod -R a-w ~/go' 'ls . ~'
	[[ $sandbox == kept && $seen == '.: main.sh /home/user:' ]]
}

@test "so are read-only directories from the host" {
	mkdir -p data/inner && touch data/inner/a && chmod -R a-w data
	reset() { sbx-exec -s box --raw -- sh -c "$(<"$BUILD/share/sbx/guest/reset.sh")" sh "$@"; }
	sbx-create -s box
	first=$(reset)
	sbx-put -s box data
	[[ $(reset "${first% *}") == "$first" && ! $(guest 'ls -A') ]]
}

@test "message queues and System V objects do not survive" {
	libc='python3 -c "import ctypes, os; c = ctypes.CDLL(None); '
	make='c.mq_open(b\"/left\", os.O_CREAT, 0o600, None)' remove='c.mq_unlink(b\"/left\")'
	second_sees "$libc$make; assert $remove == 0; $make\"" "${libc}print($remove)\""
	[[ $seen == -1 ]]
	for object in '-M 4096' -Q '-S 1'; do
		second_sees "ipcmk $object >/dev/null" 'ipcs | grep ^0x'
		[[ ! $seen ]]
	done
}

@test "the home directory is cleaned also when --env has moved HOME" {
	second_sees 'touch /home/user/left' 'ls /home/user' --env HOME=/var/tmp
	[[ $sandbox == kept && ! $seen ]]
}

@test "a cache that fills the disk is not kept" {
	only_local
	second_sees 'head -c 7M /dev/zero >~/.npm/big' 'head -c 3M /dev/zero >a && echo room' --disk 8M
	[[ $seen == room ]]
}

@test "a port that an attempt served on is free for the next, and using the proxy costs no sandbox" {
	only_local
	line='python3 -c "import socket as s; a = s.socket(); a.bind((\"\", 8000)); a.listen(); b = s.create_connection((\"127.0.0.1\", 8000)); a.accept()[0].close()"'
	second_sees "$line" "$line && echo free"
	[[ $seen == free ]]
	serve files.py .
	url=http://localhost:$port/
	for net in "--allow=localhost:$port" --net=open; do
		second_sees "curl -sfo /dev/null $url" : "$net"
		[[ $sandbox == kept ]]
	done
}

@test "Python's bytecode does not outlive its source" {
	second_sees 'echo "A = 1" >m.py; touch -d 2001-01-01 m.py; python3 -m compileall -q m.py' \
		'echo "A = 2" >m.py; touch -d 2001-01-01 m.py; python3 -c "import m; print(m.A)"'
	[[ $sandbox == kept && $seen == 2 ]]
}

@test "where the whole root is writable, as in a cloud, a change to it shows" {
	only_local
	command -v bwrap || lacking bubblewrap
	expect 0 bwrap --unshare-all --as-pid-1 --ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
		--proc /proc --dev /dev --dir /tmp --dir /var/log --dir /opt --dir /root --dir /workspace --chdir /workspace --setenv HOME /root \
		/bin/sh -c 'first=$(sh -c "$1"); sleep 0.02
			for file in /workspace/a /var/log/a /opt/a; do
				touch $file; [ "$(sh -c "$1" sh "${first% *}")" = "$first" ] && echo same || echo other
			done' sh "$(<"$BUILD/share/sbx/guest/reset.sh")"
	[[ $(xargs <<<"$output") == 'same same other' ]]
}
