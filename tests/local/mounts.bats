# --mount, --image and --from.
load ../helpers/common

setup() { enter_scratch && needs_sandbox; }

@test "a directory or a file appears at its own path, read-only, and alone" {
	mkdir -m 777 data && echo 1 >data/a && echo 2 >file && echo 3 >other && chmod 666 data/a file
	new_box --mount data --mount "$PWD/file"
	[[ $(guest "cd $PWD; cat data/a file; ls") == $'1\n2\ndata\nfile' ]]
	refute guest "cd $PWD; echo x >data/a || echo x >file || touch data/new || chmod 600 file"
	[[ $(cat data/* file) == $'1\n2' ]]
}

@test "a socket or a FIFO in a mounted directory leads nowhere" {
	mkdir data && mkfifo -m 666 data/fifo && exec 7<>data/fifo
	serve listen.py data/socket "$scratch/reached"
	new_box --mount data
	guest "test -S $PWD/data/socket"
	refute guest "$(connect "$PWD/data/socket")"
	guest "echo guest 1<>$PWD/data/fifo" || true
	refute read -r -t 0 <&7
}

@test "a mount that is missing, special, or would cover the sandbox's own is refused" {
	mkfifo fifo
	fails file_not_found "--mount 'nope'" sbx-create --mount nope
	fails invalid_path "regular file" sbx-create --mount fifo
	for path in / /tmp /proc/self /home /etc; do
		fails invalid_path "would cover" sbx-create --mount $path
	done
	no_sandboxes
}

@test "an image replaces the host's system, and stays as it was" {
	make_image
	echo data >file && ln -s /etc image/tmp && ln -s "$PWD" image/workspace
	before=$(find . -printf '%p %T@\n')
	expect 0 sbx-exec --new --raw --image image --mount file --setup 'echo made >~/by-setup' -c \
		"cat /etc/issue $PWD/file ~/by-setup; echo ok >/tmp/a >b; ls /usr/bin/python3 || echo x >/etc/issue || cat b"
	[[ $output == $'mine\ndata\nmade\nok' && $(find . -printf '%p %T@\n') == "$before" ]]
	fails invalid_path "unpacked root" sbx-create --image file
}

@test "a clone has the same files, modes and times, and then goes its own way" {
	mkdir data && touch data/mounted
	new_box --mount data
	guest 'mkdir -p d/empty ~/.config; echo 1 >d/a; chmod 700 d/a; touch -d 2001-01-01 d/a; ln -s nowhere link; echo 2 >/tmp/b'
	sbx-create -s copy --from box
	describe='find . ~ /tmp/b ! -type d ! -type l -printf "%p %m %s %T@\n" -o -printf "%p %m %l\n" | sort'
	[[ $(sbx-exec -s copy --raw -c "$describe") == "$(guest "$describe")" ]]
	sbx-exec -s copy -c "rm -r d; ! test -e $PWD/data/mounted"
	guest 'test -e d/a'
	fails sandbox_not_found gone sbx-create --from gone
}

@test "a clone shares its source's setup, and copies only the changes" {
	new_box --disk 2M --setup 'mkdir d gone; head -c 10M /dev/zero >d/big; echo old | tee d/edited gone/a kind'
	guest 'echo new >d/edited; rm gone/a kind; ln -s d kind; echo 1 >d/added'
	expect 0 sbx-exec --new --from box --disk 2M --raw -c 'find . -mindepth 1 | sort; cat kind/edited; wc -c <d/big'
	[[ $(xargs <<<"$output") == './d ./d/added ./d/big ./d/edited ./gone ./kind new 10485760' ]]
}

@test "a clone that does not fit undoes itself" {
	new_box
	guest 'head -c 3M /dev/zero >big'
	fails disk_full "cannot clone" sbx-create --from box --disk 1M
	[[ $(sbx-list --jq .sandbox.id) == local:box ]]
}
