# Moving, listing and removing files, as every backend must.
load backend

setup() { enter_backend && create -s box >/dev/null; }

# bats test_tags=smoke
@test "a record's files arrive with their bytes, modes and parents" {
	expect 0 sbx-put <<<'{"sandbox": "box", "files": [{"path": "a/b/t.txt", "text": "é\n"},
		{"path": "/tmp/x", "base64": "AP8=", "mode": "755"}, {"path": "empty", "text": ""}]}'
	holds '.written == [{path: "a/b/t.txt", size: 3}, {path: "/tmp/x", size: 2}, {path: "empty", size: 0}]'
	[[ $(guest 'stat -c %a a/b/t.txt /tmp/x') == $'644\n755' ]]
	expect 0 sbx-get -s box a/b/t.txt /tmp/x empty
	holds '.fetched == [{path: "a/b/t.txt", size: 3, text: "é\n"}, {path: "/tmp/x", size: 2, base64: "AP8="},
		{path: "empty", size: 0, text: ""}]'
}

@test "a file that fails does not stop the others, and order is kept" {
	needs_plain_user
	guest 'mkdir dir; echo hi >ok; touch shut; chmod 0 shut; mkfifo pipe; truncate -s 17M big'
	expect 125 sbx-get -s box no dir shut '' ok/x pipe big ok
	holds '(.fetched | map(.error)) == ["file_not_found", "is_directory", "permission_denied", "invalid_path",
		"invalid_path", "invalid_path", "too_large", null] and .fetched[7].text == "hi\n" and .error.code == "file_not_found"'
	expect 125 sbx-put <<<'{"sandbox": "box", "files": [{"path": "/usr/x", "text": ""}, {"path": "dir", "text": ""},
		{"path": "new/", "text": ""}, {"path": "fine", "text": ""}]}'
	holds '(.written | map(.error)) == ["permission_denied", "is_directory", "invalid_path", null]'
}

@test "a malformed file entry is named" {
	put() { sbx-put <<<"{\"sandbox\": \"box\", \"files\": [$1]}"; }
	fails invalid_record "one of 'text' and 'base64'" put '{"path": "a"}'
	fails invalid_record "'base64' of 'a' is malformed" put '{"path": "a", "base64": "!"}'
	fails invalid_record "must be octal" put '{"path": "a", "text": "", "mode": "rwx"}'
}

# bats test_tags=smoke
@test "a directory goes in and out with its name, modes and links" {
	mkdir -p src/{sub,empty,locked}
	echo 'echo ran' >src/run && chmod 750 src/run
	echo secret >src/locked/file && chmod 555 src/locked
	ln -s ../run src/sub/link && ln -s nowhere src/dangling
	describe='find src -printf "%p %y %m %l\n" | LC_ALL=C sort'
	expect 0 sbx-put -s box "$PWD/src/"
	[[ $(guest "$describe") == "$(sh -c "$describe")" && $(guest src/sub/link) == ran ]]
	expect 0 sbx-get -s box --to out src
	[[ $(cd out && sh -c "$describe") == "$(sh -c "$describe")" ]]
	diff -r --no-dereference src out/src
}

@test "names and contents of any bytes, and hard links, make the round trip" {
	mkdir -p "odd/$(printf 'x%.0s' {1..200})"
	head -c 3000000 /dev/urandom >odd/$'-a \'b\'\n$(c)\\\377'
	echo same >odd/one
	sbx-put -s box odd
	guest 'ln odd/one odd/two'
	cp odd/one odd/two
	sbx-get -s box --to out odd
	diff -r odd out/odd
}

@test "--to names the directory on either side, and . is a directory's contents" {
	echo 1 >a
	sbx-put -s box --to deep/er . >/dev/null
	expect 0 sbx-get -s box --to new/place deep/er/a
	holds '.fetched == [{path: "deep/er/a", size: 2, to: "new/place/a"}]'
	cmp a new/place/a
}

@test "a directory's .env files stay at home, and are mentioned" {
	mkdir -p app/sub && touch app/{main.py,.env,sub/.env.local}
	expect 0 sbx-put -s box app
	holds '.written[0].skipped == [".env", "sub/.env.local"]'
	[[ $stderr == *"skipped 'app/.env'"* && $(guest 'find . -type f') == ./app/main.py ]]
	sbx-put -s box app/.env
	guest 'test -e .env'
}

@test "a guest's link to a host file is neither read nor written through" {
	echo canary >canary
	guest "mkdir -p d/sub; cd d; ln -s $PWD/canary abs; ln -s ../../canary rel; ln -s .. dot; ln -s dot/../canary sly
		ln -s ../sub sub/fine; mkfifo pipe; touch suid; chmod 6755 suid"
	expect 0 sbx-get -s box --to out d
	holds '.fetched[0].dropped | map(.path) == ["d/abs", "d/dot", "d/pipe", "d/rel", "d/sly", "d/suid"]'
	[[ $(ls out/d) == $'sub\nsuid' && -L out/d/sub/fine && $(stat -c %a out/d/suid) == 755 ]]
	fails file_not_found d/abs sbx-get -s box d/abs
	guest 'ln -s ../canary top'
	expect 0 sbx-get -s box --to out .
	[[ ! -L out/top && $(<canary) == canary ]]
}

@test "a link is judged by the path that was asked for, not by --to" {
	echo key >.env
	guest 'mkdir -p out/sub; cd out; echo mine >real; ln real hard; ln -s ../.env report.txt; ln -s report.txt via
		ln -s ../real sub/up; ln -s sub/up chain; ln -s loop loop; cd ..; echo guest >.env; ln -s .env top; ln -s out alias'
	expect 0 sbx-get -s box --to . out
	holds '.fetched[0].dropped | map(.path) | sort == ["out/loop", "out/report.txt", "out/via"]'
	[[ $stderr == *"'out/report.txt': dropped a link"* && ! -L out/report.txt && ! -L out/via ]]
	[[ $(<out/chain) == mine && $(stat -c %h out/hard) == 1 ]]
	expect 0 sbx-get -s box --to . top alias
	[[ ! -L top && $(<top) == guest && ! -L alias && ! -L alias/report.txt && $(<.env) == key ]]
}

@test "a link may not lead to what was already on the host" {
	mkdir -p out/sub private && echo key | tee out/.env out/sub/old private/key
	ln -s ../private out/door && ln -s ../private out/shut
	guest 'mkdir -p out/sub; cd out; echo new >sub/new; ln -s .env a; ln -s door/key b; ln -s z/old c; ln -s z/new fine
		ln -s sub z; ln -s /etc shut; ln -s shut/key d; ln -s a e; ln -s nowhere dangling'
	for _ in first again; do
		expect 0 sbx-get -s box --to . out
		holds '.fetched[0].dropped | map(.path[4:]) | sort == ["a", "b", "c", "d", "e", "shut"]'
		[[ $(cd out && echo *) == 'dangling door fine shut sub z' && $(<out/fine) == new ]]
	done
	expect 0 sbx-get -s box --to out out/.
	holds '.fetched[0].dropped | map(.path) | sort == ["a", "b", "c", "d", "e", "shut"]'
}

@test "the umask holds for the files and directories that are fetched" {
	guest 'mkdir -p d/ro; touch d/f d/ro/f; chmod 777 d d/f; chmod 555 d/ro'
	(umask 077 && sbx-get -s box --to a/b d d/f)
	[[ $(stat -c %a a a/b a/b/{f,d,d/f,d/ro,d/ro/f} | xargs) == '700 700 700 700 700 500 600' ]]
	(umask 002 && sbx-get -s box --to c d)
	[[ $(stat -c %a c/d c/d/f | xargs) == '775 775' ]]
}

has_partial_file() {
	[[ $(find out -name '.sbx-*' 2>/dev/null) ]]
}

@test "a signal during --to leaves no partial file" {
	guest 'mkdir d; truncate -s 15G d/big'
	for signal in INT TERM; do
		in_background sbx-get -s box --to out -o record d
		eventually has_partial_file
		kill -$signal "$pid"
		refute wait "$pid"
		[[ ! $(find . -type f) ]]
	done
}

@test "--to does not write through a link that is already there" {
	mkdir out elsewhere && echo canary >canary
	ln -s ../canary out/file && ln -s ../elsewhere out/dir && ln canary out/hard
	guest 'echo guest >file; echo guest >hard; mkdir dir; echo guest >dir/x'
	expect 125 sbx-get -s box --to out file hard dir
	holds '.fetched | map(.error) == [null, null, "invalid_path"]'
	[[ $(<canary) == canary && ! $(ls elsewhere) && $(<out/file) == guest && $(<out/hard) == guest ]]
}

@test "a huge sparse file is refused before it fills the host's disk" {
	guest 'truncate -s 1T sparse; head -c 2000 /dev/zero >small'
	fails too_large --max-size sbx-get -s box --to out sparse
	fails too_large --max-size sbx-get -s box --to out --max-size 1K small
	[[ ! $(ls -A out) ]]
	guest 'mkdir many; cd many; seq 300 | xargs mkdir'
	fails too_large --max-size sbx-get -s box --to out --max-size 1M many
}

@test "--raw prints the bytes, beyond the limit of a record" {
	head -c 17000000 /dev/urandom >big
	sbx-put -s box big >/dev/null
	sbx-get -s box --raw big | cmp - big
	fails too_large "16 MiB" sbx-get -s box big
}

@test "putting a file again replaces whatever the guest made of it" {
	guest 'ln -s /tmp/elsewhere a; touch b; chmod 555 b'
	sbx-put <<<'{"sandbox": "box", "files": [{"path": "a", "text": "new"}, {"path": "b", "text": "new"}]}'
	[[ $(guest 'cat a b; stat -c " %F %a" a b; ls /tmp/elsewhere 2>/dev/null') == $'newnew regular file 644\n regular file 555' ]]
}

@test "read-only directories take a second put and a record's files, and stay read-only" {
	mkdir -p app/ro/deep && echo old | tee app/target app/ro/{f,deep/f}
	ln -s ../target app/ro/link && ln -s gone app/ro/dangling
	chmod 444 app/ro/f && chmod 555 app/ro/deep app/ro app
	jq -cn '{sandbox: "box", files: [{path: ("app/ro/" + ("f", "link", "dangling", "new", "a/b/new")), text: "new"}]}' >record
	for text in first second; do
		echo $text >app/ro/deep/f
		sbx-put -s box app
		[[ $(guest 'cd app/ro; cat f deep/f; readlink link' | xargs) == "old $text ../target" ]]
		sbx-put <record
		[[ $(guest 'cd app/ro; cat f link dangling new a/b/new ../target; ls gone 2>/dev/null') == newnewnewnewnewold ]]
	done
	sbx-put -s box --to app/ro/deep app
	[[ $(guest 'stat -c %a app app/ro app/ro/deep app/ro/deep/app app/ro/f' | xargs) == '555 555 555 555 444' ]]
}

@test "an upload that the disk cannot hold is refused before its bytes are sent" {
	mkdir d && truncate -s 1T d/sparse && echo hi >small
	expect 125 timeout 60 sbx-put -s box d/sparse d small
	holds '(.written | map(.error)) == ["disk_full", "disk_full", null] and (.error.message | contains("1099511627776 bytes"))'
	[[ $(guest 'find . -type f') == ./small ]]
}

@test "sbx-ls lists one level, in order" {
	guest 'mkdir d; echo hi >d/f; ln -s d/f link; printf x >"odd
name"'
	expect 0 sbx-ls -s box
	holds '.entries | map([.path, .type, .target]) ==
		[["d", "directory", null], ["link", "symlink", "d/f"], ["odd\nname", "file", null]]'
	expect 0 sbx-ls -s box d /workspace/d/f
	holds '.entries | map([.path, .size, .mode]) == [["d/f", 3, "644"], ["/workspace/d/f", 3, "644"]]'
	fails file_not_found "'no'" sbx-ls -s box no
}

@test "a listing too large for a record is refused" {
	sbx-exec -s box -- python3 -c 'import os
for n in range(1000): os.symlink("\1" * 4000, str(n))'
	fails too_large "20 MiB" sbx-ls -s box
}

@test "sbx-rm needs -r for a directory, follows no link, and copes with any depth or mode" {
	guest 'mkdir keep; touch keep/file; mkdir d; ln -s ../keep d/link; cd d
		python3 -c "import os
for _ in range(3000): os.mkdir(\"x\"); os.chdir(\"x\")"; chmod 0 x'
	fails is_directory "-r removes it" sbx-rm -s box d
	expect 0 sbx-rm -r <<<'{"sandbox": "box", "paths": ["d"]}'
	holds '.removed == [{path: "d"}]'
	fails invalid_path refusing sbx-rm -s box -r keep/..
	fails invalid_path "Not a directory" sbx-rm -s box keep/file/
	[[ $(guest 'find . -mindepth 1') == $'./keep\n./keep/file' ]]
}

@test "files keep their times on the way in and out, whatever their names" {
	long=$(printf 'é%.0s' {1..70})
	mkdir d && touch -d @1000.25 d/out d/é d/$'\xe9' "d/$long" && touch -d @1000.5 d/src
	sbx-put -s box d d/src >/dev/null
	[[ $(guest 'find d src -type f -newer d/out | sort | xargs') == 'd/src src' ]]
	sbx-get -s box --to back d src >/dev/null
	[[ $(cd back && stat -c %.2Y src d/src d/é d/$'\xe9' "d/$long" | xargs) == '1000.50 1000.50 1000.25 1000.25 1000.25' ]]
}

# put_many [ENTRY...]: puts 200 plain files, with these entries in their midst.
put_many() {
	jq -n '[range(200) | {path: "many/\(. % 7)/\(.)", text: "\(.)\n"}] as $plain
		| {sandbox: "box", files: ($plain[:100] + $ARGS.positional + $plain[100:])}' --jsonargs "$@" | sbx-put
}

# bats test_tags=smoke
@test "many files of a record get the modes and the order that a few would" {
	guest 'mkdir -m 700 many; echo old >many/script; chmod 750 many/script; echo safe >target; ln -s ../target many/link'
	expect 0 put_many '{"path": "./many//script", "text": "new\n"}' '{"path": "many/link", "text": ""}' \
		'{"path": "many/twice", "text": "first\n", "mode": "700"}' '{"path": "many/twice", "base64": "AP8="}'
	holds '.written | length == 204 and .[100] == {path: "./many//script", size: 4} and .[203] == {path: "many/3/199", size: 4}'
	[[ $(guest 'cd many; stat -c %a . 3 3/199 script link twice' | xargs) == '700 755 644 750 644 700' ]]
	[[ $(guest 'cat many/script target many/3/199; wc -c <many/twice; find many -type f | wc -l' | xargs) == 'new safe 199 2 203' ]]
}

@test "among many files of a record, only those at fault fail" {
	guest 'mkdir -p many/dir real; ln -s ../real many/link; touch many/file'
	expect 125 put_many '{"path": "many/dir", "text": ""}' '{"path": "many/file/x", "text": ""}' \
		'{"path": "many/link/x", "text": "through\n"}' '{"path": "many/new/", "text": ""}' '{"path": "many/../up", "text": "up\n"}'
	holds '.written | length == 205 and map(select(.error) | [.path, .error]) ==
		[["many/dir", "is_directory"], ["many/file/x", "invalid_path"], ["many/new/", "invalid_path"]]'
	[[ $(guest 'cat real/x up; find many -type f | wc -l' | xargs) == 'through up 201' ]]
	fails invalid_record "'base64' of 'many/bad' is malformed" put_many '{"path": "many/bad", "base64": "!"}'
}

@test "many files of a record take few requests" {
	[[ $SBX_BACKEND == local ]] || skip "only a local sandbox starts one process for each request"
	before=$(guest 'echo $$')
	expect 0 put_many
	(($(guest 'echo $$') - before < 10))
}

@test "when a record's many files fill the disk, those that are reported as written are there" {
	[[ $SBX_BACKEND == local ]] || skip "a cloud's disk is too large to fill"
	create -s small --disk 1M >/dev/null
	expect 125 sbx-put < <(jq -n '{sandbox: "small", files: [range(40) | {path: "f\(.)", text: ("x" * 40000)}]}')
	there=$(sbx-exec -s small --raw -c 'find . -type f -size 40000c | wc -l')
	holds ".error.code == \"disk_full\" and $there > 0 and (.written | map(.error) == [range(40) | if . < $there then null else \"disk_full\" end])"
}
