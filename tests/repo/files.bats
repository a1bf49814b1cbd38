# Which files are a repository's, and how they reach a sandbox.
load checkout

in_new() { sbx-exec -i --new --raw "${@:2}" -c "$1"; }

@test "a repository is its tracked and unignored files, as they stand" {
	write r/.gitignore '*.log' && write r/gone && write r/src/a && write r/was/file && ln -s src/a r/link
	commit r
	write r/kept.log && git -C r add -f kept.log
	rm -r r/gone r/was/file && write r/was/file/new && write r/was/file/x.log && write r/src/b && mkfifo r/pipe
	lists r '.gitignore kept.log link src/a src/b was/file/new'
	lists r/src 'a b'
	GIT_DIR=/nowhere GIT_INDEX_FILE=/nowhere lists r/src 'a b'
}

# bats test_tags=slow
@test "submodules, worktrees, a merge and an ignored directory" {
	write r/.gitignore /build && write r/a one && write r/sub/.gitignore out && write r/sub/s
	commit r/sub && commit r
	write r/sub/out && write r/sub/new && write r/build/pkg/p && write r/build/pkg/__pycache__/p.pyc
	lists r '.gitignore a sub/.gitignore sub/new sub/s'
	lists r/build/pkg p
	git -C r worktree add -q ../w
	write w/a two && commit w && write r/a three && commit r
	refute git -C w -c user.name=a -c user.email=a@example.invalid merge -q "$(git -C r rev-parse HEAD)"
	lists w '.gitignore a'
}

@test "a plain directory honours .gitignore, and leaves caches and environments out" {
	write d/.gitignore /out && write d/a.py && write d/out/x && write d/__pycache__/a.pyc && write d/node_modules/m/i.js
	write d/py311/pyvenv.cfg && write d/py311/lib/x.py && write d/py311.txt && write d/target/CACHEDIR.TAG
	lists d '.gitignore a.py py311.txt'
}

@test "keys reach neither guest nor model, but a tracked template does" {
	needs_sandbox
	write r/.env.example A= && write r/.env.production A=c2VjcmV0 && write r/.netrc c2VjcmV0 && write r/tls/server.pem "$KEY"
	write r/tls/cert.pem '-----BEGIN CERTIFICATE-----' && write r/deploy "$KEY" && write r/.npmrc _authToken=c2VjcmV0
	write r/.gitignore private && write outside c2VjcmV0 && ln -s "$PWD/outside" r/link.py && ln -s .env r/inner.py
	commit r
	write r/.env A=c2VjcmV0 && write r/.env.sample A=c2VjcmV0 && write r/private c2VjcmV0
	expect 0 in_new 'find . ! -type d | sort | xargs; ! grep -Rs c2VjcmV0 .' --repo r <<<'{}'
	[[ $output == './.env.example ./.gitignore ./inner.py ./link.py ./tls/cert.pem' && $stderr == *"skipped '.env'"* ]]
	expect 0 sbx-pick r <<<'{"task": "see .env .env.example deploy link.py inner.py private tls/server.pem .npmrc"}'
	holds 'any(.files[]; .path == ".env.example") and (tojson | contains("c2VjcmV0") | not)'
	for path in .env deploy private link.py .git/config ../outside tls; do
		expect 125 sbx-pick --file "$path" r <<<'{}'
	done
}

@test "a tracked directory that has become a link leads nowhere" {
	write r/dir/file && commit r
	write outside/file secret && rm -r r/dir && ln -s ../outside r/dir
	lists r dir
	fails invalid_path 'is a link' sbx-pick --file dir/file r <<<'{}'
}

# bats test_tags=slow
@test "nothing that a repository wrote runs on the host, and nothing is written in it" {
	needs_sandbox
	write r/a.py 'def f():' '    pass' && write r/.gitattributes '* filter=own diff=own' && write r/sub/b.py
	write r/.ctags.d/own.ctags "-f $PWD/ran" --languages=-Python
	commit r/sub && commit r
	for program in r/{git,ctags,bin/git,bin/ctags} r/.git/hooks/{post-index-change,fsmonitor-watchman}; do
		write "$program" '#!/bin/sh' "touch $PWD/ran" && chmod +x "$program"
	done
	for repository in r r/sub; do
		for setting in core.fsmonitor core.pager pager.ls-files filter.own.{clean,smudge} diff.own.textconv; do
			git -C $repository config "$setting" "$PWD/r/git"
		done
	done
	git -C r config core.worktree /etc
	touch r/a.py
	before=$(snapshot r)
	cd r
	PATH=.:bin::$PWD/bin:$PATH expect 0 sbx-pick . <<<'{"task": "a.py"}'
	holds '.sbx_repo.map | contains("a.py: f 1")'
	PATH=.:bin::$PWD/bin:$PATH expect 0 sbx-exec --new --repo . -- ls a.py sub/b.py
	cd "$scratch/work"
	[[ ! -e ran && $(snapshot r) == "$before" ]]
	git -C r/sub ls-files >/dev/null
	[[ -e ran ]] # Plain git does run it.
}

# bats test_tags=slow
@test "a partial clone does not fetch what it lacks" {
	write r/.gitignore x && commit r && write r/untracked
	object=$(git -C r rev-parse HEAD:.gitignore)
	git -C r update-index --skip-worktree .gitignore
	rm -f r/.gitignore "r/.git/objects/${object:0:2}/${object:2}"
	write fetch '#!/bin/sh' "touch $PWD/ran" && chmod +x fetch
	printf '[remote "origin"]\nurl = %s\npromisor = true\nuploadpack = %s\n[protocol "file"]\nallow = always\n' \
		"$PWD/r" "$PWD/fetch" >>r/.git/config
	sbx-pick --list r || true
	[[ ! -e ran ]]
	env -u GIT_NO_LAZY_FETCH git -C r ls-files --others --exclude-standard || true
	[[ -e ran ]] # Plain git does fetch.
}

@test "a repository that git cannot read is an error, and not a plain directory" {
	write r/a && write r/.git 'gitdir: /nowhere'
	fails io_error 'cannot list' sbx-pick r <<<'{}'
	fails file_not_found "the repository 'none'" sbx-pick none <<<'{}'
	PATH=$BUILD/bin expect 125 sbx-pick --list r
	[[ $stderr == *'install the package git'* ]]
}

@test "edits go on top of the repository and of --put, and --exclude leaves paths out" {
	needs_sandbox
	write r/run old && write r/old/gone && write r/file && write r/shown same && write r/skip/x && write run put && write gone
	touch -d @1000 r/shown && chmod 644 r/shown
	record='{"files": [{"path": "run", "text": "new\n", "mode": "750"}, {"path": "file/in", "text": ""},
		{"path": "shown", "text": "same\n", "mode": "644"}], "sbx_edit": {"originals": [{"path": "run", "text": "old\n"},
		{"path": "old/gone", "text": ""}, {"path": "gone", "text": ""}, {"path": "file", "text": ""}, {"path": "file/in"}]}}'
	expect 0 in_new 'find . | sort | xargs; cat run; stat -c %a run; stat -c %Y shown' \
		--repo r --put run --put gone <<<"$record"
	[[ $output == $'. ./file ./file/in ./run ./shown ./skip ./skip/x\nnew\n750\n1000' ]]
	new_box
	expect 0 sbx-put -s box --repo r --to in --exclude r/skip --exclude r/old/gone
	holds '.written == [{path: "in", size: 10, unlisted: 3}]'
	[[ $(guest 'echo in/*') == 'in/file in/run in/shown' ]]
}

@test "a hidden test stays out of a repository, and so does its bytecode" {
	write r/t/test_a.py && write r/t/test_b.py && write r/t/__pycache__/test_b.pyc && commit r
	new_box && sbx-put -s box --repo r --hidden r/t/test_b.py >/dev/null
	[[ $(guest 'find . -type f') == ./t/test_a.py ]]
}

@test "an edited file is newer than all else, even than a file from the future" {
	needs_sandbox
	write r/src old && write r/out old && touch -d tomorrow r/out
	expect 0 in_new 'find src -newer out' --repo r \
		<<<'{"files": [{"path": "src", "text": ""}], "sbx_edit": {"originals": [{"path": "src", "text": "old\n"}]}}'
	[[ $output == src ]]
}

# bats test_tags=slow
@test "Python does not take the repository's bytecode for an edit of the same size" {
	needs_sandbox
	write r/m.py 'print(1)' && commit r && touch -d tomorrow r/m.py
	python3 -c 'import py_compile; py_compile.compile("r/m.py")' && touch -r r/m.py r/__pycache__/*
	expect 0 in_new 'python3 -c "import m"' --repo r \
		<<<'{"files": [{"path": "m.py", "text": "print(2)\n"}], "sbx_edit": {"originals": [{"path": "m.py", "text": ""}]}}'
	[[ $output == 2 ]]
}

@test "put and get keep times, so make rebuilds what is out of date" {
	write d/Makefile 'out: src' $'\tcp src out' && write d/src new && write d/out old
	touch -d @1000.25 d/out && touch -d @1000.5 d/src && touch -d @-1.5 d/Makefile
	new_box && sbx-put -s box d d/src >/dev/null
	[[ $(guest 'make -sC d && cat d/out') == new ]]
	sbx-get -s box --to back d src >/dev/null
	[[ $(stat -c %.2Y back/src back/d/{src,Makefile} | xargs) == '1000.50 1000.50 -1.50' ]]
}
