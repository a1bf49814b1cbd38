# What an image's configuration changes in a sandbox.
load image
load ../repo/repo

setup() { enter_scratch && needs_sandbox && busybox_root root && /bin/busybox --install -s root/bin; }

# with_workdir PATH: makes ./layout from ./root.
with_workdir() {
	make_layout root layout "$($JQ -cn --arg path "$1" '{WorkingDir: $path}')"
}

@test "the image's variables apply, below the user's, and HOME stays writable" {
	install -D /dev/stdin root/opt/bin/python <<<$'#!/bin/sh\necho mine'
	make_layout root layout '{"Env": ["PATH=/opt/bin:/bin", "A=image", "B=image", "HOME=/root", "LANG"]}'
	new_box --image oci:layout --env B=user
	[[ $(guest 'python; echo $A $B $LANG; touch ~/file') == $'mine\nimage user C.UTF-8' ]]
	expect 0 sbx-list
	holds --arg digest "$(digest_of layout)" '.sandbox | .image == {name: "oci:layout", $digest} and .workdir == "/workspace"'
}

@test "WorkingDir is the workdir, and its files can be changed in one sandbox alone" {
	mkdir -p root/srv/app && echo old >root/srv/app/file && ln -s /srv/app root/app && with_workdir /app/
	echo put >mine
	new_box --image oci:layout
	sbx-put -s box mine
	[[ $(guest 'pwd; cat file /app/mine; echo new >file; ! touch /srv/other 2>/dev/null') == $'/srv/app\nold\nput' ]]
	[[ $(sbx-get -s box --raw file) == new && $($JQ -r .sandbox.workdir "$scratch/box.json") == /srv/app ]]
	[[ $(sbx-exec --new --raw --image oci:layout ls) == file ]]
	[[ $(sbx-exec --new --raw --from box -c 'pwd; cat file mine') == $'/srv/app\nnew\nput' ]]
}

@test "a setup starts from the files of WorkingDir, and its changes there are kept" {
	mkdir -p root/app && touch root/app/{kept,gone} && with_workdir /app
	expect 0 sbx-exec --new --raw --image oci:layout --setup 'rm gone && pwd >made' -c 'touch later; ls; cat made'
	[[ $(xargs <<<"$output") == 'kept later made /app' ]]
}

@test "WorkingDir may be missing, or lie in the home directory, but never covers the sandbox's own" {
	ln -s bin root/link
	for pair in /new/deep:/new/deep /home/user/app:/home/user/app /workspace/in:/workspace/in \
		{/,/tmp,/home,/etc,/proc/1,/dev/shm/x,/run,/run/sbx/bin,/var/run/x,/bin/busybox}:/workspace /a/../../b:/b /link/new:/bin/new; do
		with_workdir "${pair%:*}"
		[[ $(sbx-exec --new --raw --image oci:layout -c 'touch a ~/b /tmp/c && pwd') == "${pair#*:}" ]]
	done
}

@test "a WorkingDir that is not text, or is GOPATH, is not used" {
	mkdir host root/$'\xff' && touch host/secret
	ln -s $'\xff' root/app && ln -s "$PWD/host" root/$'\xef\xbf\xbd' && with_workdir /app
	[[ $(sbx-exec --new --raw --image oci:layout --setup true -c 'pwd; ls') == /workspace ]]
	make_layout root layout '{"WorkingDir": "/go", "Env": ["GOPATH=/go"]}'
	[[ $(sbx-exec --new --raw --image oci:layout -c pwd) == /workspace ]]
}

@test "the image's files in the home directory and /workspace are there, with a setup or without" {
	mkdir -p root/{home/user,workspace} && touch root/{home/user/a,workspace/b} && make_layout root layout
	[[ $(sbx-exec --new --raw --image oci:layout -c 'rm ~/a b && echo gone') == gone ]]
	[[ $(sbx-exec --new --raw --image oci:layout --setup 'mv ~/a .' ls) == $'a\nb' ]]
}

@test "an image that a sandbox uses is not pruned" {
	make_layout root layout
	new_box --image oci:layout
	expect 0 sbx-cache --images --prune
	guest 'ls /bin/busybox'
	sbx-delete -s box
	sbx-cache --images --prune
	[[ ! $(find "$SBX_CACHE_DIR" -name busybox) ]]
}

@test "the loop retries and checks in an image that has only musl and busybox" {
	needs_program musl-gcc
	musl-gcc -x c -o root/bin/answer - <<<'int puts(const char *); int main(void) { puts("42"); }'
	loader=$(echo /lib/ld-musl-*.so.1) && install -D "$loader" "root$loader" && with_workdir /app
	model "$(fenced 'touch left; echo 41' sh)" "$(fenced 'test ! -e left && answer' sh)"
	expect 0 sbx-loop --image oci:layout --language sh --check '[ "$(sh main.sh)" = 42 ]' 'print the answer'
	requests 'length == 2'
}

@test "a repository replaces the copy of it in WorkingDir, for every attempt" {
	mkdir -p root/testbed/build project && echo x=2 >root/testbed/a.sh
	echo built >root/testbed/build/out && with_workdir /testbed
	echo x=0 >project/a.sh
	model "$(block a.sh x=0 x=1)" "$(block a.sh x=1 x=2)"
	expect 0 sbx-loop --image oci:layout --repo project --no-judge \
		--check '. /testbed/a.sh && [ $x = 2 ] && [ -e build/out ] && [ ! -e left ]; s=$?; touch left; exit $s' task
	[[ $output == *$'-x=0\n+x=2' ]]
	requests 'length == 2'
}

@test "a file that a patch deletes is gone from WorkingDir, though the image has it" {
	mkdir -p root/testbed project && echo x=1 | tee root/testbed/a.sh >project/a.sh && with_workdir /testbed
	model $'*** Begin Patch\n*** Delete File: a.sh\n*** End Patch'
	expect 0 sbx-loop --image oci:layout --repo project --no-judge --attempts 1 --check '[ ! -e a.sh ]' task
	[[ $output == *'deleted file'* ]]
}
