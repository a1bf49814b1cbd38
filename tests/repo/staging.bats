# Each attempt at a repository is checked on a clean copy, with its patch and the first check's caches.
load ../image/image
load ../helpers/clouds
load repo

setup() { enter_scratch && needs_sandbox && make_repository; }

# spoils_nothing OPTION...: the first attempt spoils all that it can, and the second looks for a trace.
spoils_nothing() {
	cat >spoil.py <<-'END'
		import contextlib, mmap, os, subprocess
		with open("cal/words.py", "r+b") as file, mmap.mmap(file.fileno(), 0) as pages:
		    pages[0] = pages[0] + 1
		with contextlib.suppress(OSError):
		    os.setxattr("cal/__init__.py", "user.left", b"1")
		subprocess.run("""cd /workspace; cp -p a/x old; echo 2 >a/x; touch -r old a/x; mv a c; mv b a; mv c b
		    ln -f cal/dates.py cal/__init__.py; ln -sf /dev/null tests/__init__.py; chmod 500 tests; chmod +x spoil.py
		    for cache in ~/.cache ~/.npm target; do echo planted | tee $cache/first $cache/new; done""", shell=True)
	END
	cat >look.sh <<-'END'
		find . -type f ! -name dates.py ! -path './target/*' -printf '%p %m %n %T@\n' -exec cksum {} + -o ! -path './target*' -printf '%p %y %m\n' | sort
		python3 -c 'import os; print(os.listxattr("cal/__init__.py"))'
	END
	mkdir -p a b && echo 0 >a/x && echo 1 >b/x
	line='sh look.sh; grep -r . ~/.cache ~/.npm target >&2
		case $(cat cal/dates.py) in
		*1) mkdir ~/.cache ~/.npm target; touch target/CACHEDIR.TAG; echo kept | tee ~/.cache/first ~/.npm/first target/first >&2; false ;;
		*2) python3 spoil.py; false ;;
		esac'
	model "$(leap 1 2)" "$(leap 2 0)"
	expect 0 sbx-loop --json --log ../log --repo . --check "$line" "$@" task
	holds '.attempt == 2 and (.result.stderr | split("\n") | map(sub(".*/"; ""))) == ["first:kept", "first:kept", "first:kept", ""]'
	$JQ -es 'map(.result.stdout) | .[0] == .[2] and (.[0] | contains("./a/x")) and (.[1] | contains("planted"))' ../log/*/*-sbx-check.out.json
}

@test "nothing that an attempt does reaches the next, which has the caches of the first check" {
	spoils_nothing
	no_sandboxes
}

# bats test_tags=slow
@test "the same holds in a sandbox that is cleaned, because --ttl limits its life" {
	spoils_nothing --ttl 10m
}

# bats test_tags=slow
@test "the same holds in a cloud" {
	cloud lizard
	spoils_nothing
}

# bats test_tags=slow
@test "a test runner's notes and its environments are no caches, so pytest --lf runs every test" {
	needs_pytest
	printf 'from cal.words import greet\ndef test_greet(): assert greet() == "hello"\n' >tests/test_words.py
	line='ls -d .tox; mkdir -p .tox/py && touch .tox/CACHEDIR.TAG .tox/py/pyvenv.cfg; python3 -m pytest -q --lf'
	for place in .pytest_cache /home/user/.cache/notes; do
		model "$(leap 1 0)"$'\n'"$(block cal/words.py '    return "hello"' '    return "broken"')"
		expect 1 sbx-loop --json --attempts 1 --repo . --check "$line -o cache_dir=$place" task
		holds '.result.stdout | contains("1 failed, 1 passed") and (contains(".tox") | not)'
	done
}

@test "make sees the patch, even if an output in the repository is dated in the future" {
	printf 'out: cal/dates.py\n\tcp cal/dates.py out\n' >Makefile && make -s && touch -d tomorrow out
	model "$(leap 1 0)"
	expect 0 sbx-loop --repo . --check 'mkdir left && make -s && grep -q "== 0" out' task
}

# bats test_tags=slow
@test "what a cache holds of the project's own files is rebuilt, even by a Makefile that misses a dependency" {
	printf 'build/out: Makefile\n\tmkdir -p build; touch build/CACHEDIR.TAG; cp cal/words.py $@\n' >Makefile
	model "$(leap 1 0)"$'\n'"$(block cal/words.py '    return "hello"' '    return "broken"')"
	expect 1 sbx-loop --json --attempts 1 --repo . --check "ls build; make -s && grep hello build/out && $CHECK" task
	holds '.result.stdout == "CACHEDIR.TAG\nout\n"'
}

# bats test_tags=slow
@test "a cached output does not stand in for a source that the patch deletes or renames" {
	printf 'all: build/words\nbuild/%%: cal/%%.py\n\tmkdir -p build; touch build/CACHEDIR.TAG; cp $< $@\n' >Makefile
	for edit in 'Delete File: cal/words.py' 'Rename File: cal/words.py -> cal/other.py'; do
		model "$(leap 1 0)"$'\n'"*** $edit"
		expect 1 sbx-loop --json --attempts 1 --repo . --check "make -s && $CHECK" task
		holds '.result.stderr | contains("build/words")'
	done
	no_sandboxes
}

# bats test_tags=slow
@test "a directory goes with its last file, and a file may take its place" {
	mkdir -p old/inner gone && echo 1 >old/inner/a.txt && echo 2 >gone/b.txt
	model $'*** Begin Patch\n*** Delete File: old/inner/a.txt\n*** Delete File: gone/b.txt\n*** End Patch'
	expect 0 sbx-loop --repo . --check '[ ! -e old ] && [ ! -e gone ]' task
	sbx-create -n >../handle
	sbx-check --reuse --stage --repo . <../handle >../staged
	jq '.files = [{path: "gone", text: "3"}] | .sbx_edit.originals = [{path: "gone/b.txt", text: "2\n"}, {path: "gone"}]' ../handle |
		sbx-check --reuse --staged ../staged --repo . --check 'grep 3 gone'
}

@test "a repository of many files arrives whole, and without its keys" {
	mkdir -p many/{a,b,c} && for n in {100..299}; do echo "$n" | tee many/{a,b,c}/"$n"; done >/dev/null
	touch cal/id_rsa tests/id_rsa
	list='find . -name .git -prune -o -type f ! -name id_rsa -exec cksum {} + | LC_ALL=C sort'
	expect 0 sbx-check -n --repo . --check "! ls */id_rsa && $list"
	holds --arg all "$(sh -c "$list")" '.result.stdout == $all + "\n" and (.written[0] | .unlisted == 605 and (.skipped | length) == 2)'
	fails disk_full "larger --disk" sbx-check -n --repo . --disk 1M --check true
}

@test "--staged takes only the record of a --stage in the same sandbox" {
	sbx-create -n | sbx-check --reuse --stage --repo . >../staged
	fails usage "not the record of a --stage" sbx-check --reuse --staged ../staged --repo . --check true < <(sbx-create -n)
	fails usage "need --reuse and --repo" sbx-check -n --stage --repo .
}

# bats test_tags=slow
@test "a patch cannot create a file over the setup's, and deleting it again brings the setup's back" {
	model "$(block want.txt '' 1)" $'*** Begin Patch\n*** Delete File: want.txt\n*** End Patch\n'"$(leap 1 0)"
	expect 0 sbx-loop --repo . --setup 'echo 0 >want.txt' --check 'grep "== $(cat want.txt)" cal/dates.py && [ -s want.txt ]' task
	[[ $(prompt 2) == *"creates 'want.txt' over"* && $output != *want.txt* ]]
	expect 1 sbx-check --repo . --setup 'echo 0 >want.txt' --check true \
		<<<'{"files": [{"path": "want.txt", "text": "1"}], "sbx_edit": {"originals": [{"path": "want.txt"}]}}'
}

# bats test_tags=slow
@test "an image with nothing but BusyBox will do" {
	busybox_root ../image
	/bin/busybox --install -s ../image/bin
	for options in --quiet --ttl=10m; do
		model "$(fenced 'echo $((6 * 7))' bash)" "$(leap 1 2)" "$(leap 2 0)"
		expect 0 sbx-loop --json --image ../image "$options" --repo . --check 'mkdir left ~/.cache && grep "== 0" cal/dates.py' task
		holds '.attempt == 2 and (.sbx_edit.turns[0].feedback | contains("42"))'
	done
	no_sandboxes
}

# bats test_tags=slow
@test "a signal while the copy is staged leaves no sandbox" {
	for _ in 1 2 3; do
		model "$(leap 1 2)" "$(leap 2 3)" "$(leap 3 0)"
		in_background sbx-loop --repo . --check false task 2>../said
		until grep -q 'attempt 2' ../said; do kill -0 "$pid"; done
		kill "$pid"
		wait "$pid" || true
		no_sandboxes
	done
}
