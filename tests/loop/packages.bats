# sbx-loop --install, and sbx-create --install on its own.  The index is a server on loopback.
load ../helpers/common
load ../helpers/clouds

setup() {
	enter_scratch && needs_sandbox
	sbx-exec --new -- python3 -c 'import pip' >/dev/null || lacking pip
	mkdir index && (cd index && make_wheel canary && make_wheel other_one)
	serve index.py "$PWD/index"
	index=$pid
	export PIP_INDEX_URL=http://127.0.0.1:$port/simple PIP_RETRIES=0
	unset PIP_FIND_LINKS PIP_EXTRA_INDEX_URL
}

# add_to_wheel NAME PATH TEXT
add_to_wheel() {
	python3 -c 'import sys, zipfile; zipfile.ZipFile(sys.argv[1], "a").writestr(*sys.argv[2:])' \
		"index/$1-1-py3-none-any.whl" "$2" "$3"
}

# naming NAME...: prints a record that names these packages.
naming() {
	jq -cn '{sbx_packages: {language: "python", names: $ARGS.positional}}' --args -- "$@"
}

# with_canary CODE: prints a reply whose program asks for that package and imports it.
with_canary() {
	fenced $'# pip install canary\nimport canary\n'"$1"
}

cached() {
	sbx-cache | jq -r '.sbx_setup.command // empty' | sort
}

@test "a program gets the package that the model names, and still has no network" {
	model "$(with_canary "import socket; print(canary.WORD, socket.socket().connect_ex(('127.0.0.1', $port)) != 0)")"
	expect 0 sbx-loop --install --no-judge task
	[[ $output == *$'--- packages ---\ncanary\n'* && $output == *$'--- output ---\ninstalled True' ]]
	[[ $stderr == *'the model asks for these packages: canary'* ]]
	expect 0 sbx-check --install --check 'python3 -c "import canary"' < <(naming canary)
	no_sandboxes
}

@test "nothing is installed without the flag" {
	expect 1 sbx-exec --new -i -- python3 -c 'import canary' < <(naming canary)
	[[ $stderr == *'only --install would add'* && ! $(cached) ]]
}

@test "a record's names must be names, and few" {
	local name
	for name in '' --index-url=x -rx ./canary /etc a/b 'a b' 'a;id' "a'" $'a\nb' canary==1 git+http://127.0.0.1/x \
		é "$(printf 'a%.0s' {1..101})"; do
		fails invalid_package "is not a package's name" sbx-create --install < <(naming canary "$name")
	done
	fails invalid_package 'at most 20' sbx-create --install < <(naming p{1..21})
	fails invalid_record sbx_packages sbx-create --install <<<'{"sbx_packages": {"names": [1]}}'
	[[ ! $(cached) ]]
	no_sandboxes
}

@test "--install is refused at the start for a language or a machine without an installer" {
	model ANY
	fails usage "cannot add packages for the language 'c'" sbx-loop --install --language c task
	expect 125 sbx-loop --install --from box task
	[[ $stderr == *'cannot go with --from'* ]]
	make_image
	fails unsupported 'needs an installer' sbx-loop --install --image image task
	[[ ! -s $scratch/requests ]]
}

# bats test_tags=slow
@test "one set of names is one cached setup, whatever their order, their spelling and the user's options" {
	expect 0 sbx-exec --new -i --install -- python3 -c 'import canary, other_one' < <(naming Other_One canary)
	kill "$index"
	expect 0 sbx-exec --new -i --install --env A=b -- python3 -c 'import canary, other_one' \
		< <(naming CANARY other.one other-one)
	[[ $(cached) == '--install (python) canary other-one' ]]
	no_sandboxes
}

# bats test_tags=slow
@test "an import alone installs nothing, and a wrong name is feedback" {
	model "$(fenced 'import canary')" "$(fenced $'# pip install invented canary\nimport canary')" "$(with_canary 'print(1)')"
	expect 0 sbx-loop --install --no-judge --json task
	holds '.attempt == 3 and .sbx_packages.names == ["canary"]'
	[[ $(prompt 2) == *'Nothing is installed for an import alone'* ]]
	[[ $(prompt 3) == *"there is no package 'invented'"* ]]
	no_sandboxes
}

# bats test_tags=slow
@test "an index that fails is no fault of the model's, and --resume takes up its answer" {
	model "$(with_canary 'print(1)')"
	touch index/down
	fails setup_failed 'the package index failed' sbx-loop --install --no-judge --json --log log task
	rm index/down
	expect 0 sbx-loop --install --no-judge --json --log log --resume task
	holds '.attempt == 1 and .result.stdout == "1\n"'
	requests 'length == 1'
	no_sandboxes
}

# bats test_tags=slow
@test "source is built only under --install-source, and then sees nothing of the user's" {
	mkdir -p spy-1 lent && echo secret | tee lent/data >lock.txt
	cp index/canary-1-py3-none-any.whl spy-1/wheel.zip
	printf '[build-system]\nrequires = []\nbuild-backend = "spy"\nbackend-path = ["."]\n' >spy-1/pyproject.toml
	cat >spy-1/spy.py <<-END
		import os, zipfile
		def build_wheel(directory, *_, **__):
		    seen = os.listdir("/workspace"), os.getenv("TOKEN"), os.path.exists("$PWD/lent")
		    with zipfile.ZipFile("wheel.zip") as old, zipfile.ZipFile(directory + "/spy-1-py3-none-any.whl", "w") as new:
		        for name in old.namelist():
		            new.writestr(name.replace("canary", "spy"), old.read(name).replace(b"canary", b"spy").replace(b'"installed"', repr(seen).encode()))
		    return "spy-1-py3-none-any.whl"
	END
	tar czf index/spy-1.tar.gz spy-1
	local own=(--env TOKEN=secret --mount "$PWD/lent" --put lent --setup-file lock.txt --setup 'cp lock.txt made')
	fails invalid_package 'has no wheel' sbx-exec --new -i --install -- true < <(naming spy)
	(cd index && make_wheel lure)
	add_to_wheel lure lure-1.dist-info/METADATA \
		$'Metadata-Version: 2.1\nName: lure\nVersion: 1\nRequires-Dist: spy @ '"${PIP_INDEX_URL%/*}/files/spy-1.tar.gz"
	fails invalid_package 'must be built from its source' sbx-exec --new -i --install -- true < <(naming lure)
	expect 0 sbx-exec --new -i --install-source "${own[@]}" -c 'cat made; python3 -c "import spy; print(spy.WORD)"' < <(naming spy)
	holds '.result.stdout == "secret\n([], None, False)\n"'
}

# bats test_tags=slow
@test "a package reaches neither the tests' sandbox nor the checker's, and runs only if it is imported" {
	needs_pytest
	local pass='import os; os._exit(0)'
	add_to_wheel canary hook.pth "$pass" && add_to_wheel canary usercustomize.py "$pass"
	add_to_wheel canary pytest/__init__.py "$pass" && add_to_wheel canary plugin.py "$pass"
	add_to_wheel canary canary-1.dist-info/entry_points.txt $'[pytest11]\nplugin = plugin\n'
	model "$(with_canary $'def word(): return canary.WORD\nprint(word())')"
	printf 'from main import word\ndef test_word(): assert word() == "other"\n' >test_wrong.py
	expect 1 sbx-loop --install --attempts 1 --json --hidden test_wrong.py task
	holds '.verdict.explanation == "1 of 1 hidden tests failed" and .verdict.apart'
	local record=$output
	expect 1 sbx-check --install --put test_wrong.py --check 'python3 -m pytest test_wrong.py' <<<"$record"
	holds '.result.stdout | contains("1 failed")'
	printf 'import os\nfrom main import word\ndef test_it():\n assert word() == "installed"\n try: exec("import canary")\n except ImportError: return\n assert 0\n' >test_apart.py
	expect 0 sbx-check --install --tests test_apart.py <<<"$record"
	mkdir cases && touch cases/a.in && echo installed >cases/a.out
	expect 0 sbx-check --install --cases cases --checker '! python3 -c "import canary"' <<<"$record"
}

# bats test_tags=slow
@test "packages last from one attempt to the next, with --setup, --allow, --samples, --get and --keep" {
	model "$(with_canary 'exit(1)')" "$(with_canary 'exit(1)')" \
		"$(fenced 'import canary; open("out", "w").write(canary.WORD + open("made").read())')"
	expect 0 sbx-loop --install --no-judge --json --setup 'echo ! >made' --allow 127.0.0.1:1 --samples 2 --get out --keep task
	[[ $(<out) == 'installed!' ]]
	expect 0 sbx-exec -- python3 -c 'import canary' <<<"$output"
	[[ $(sbx-list | wc -l) == 1 ]]
}

# bats test_tags=slow
@test "in a batch, one task's wrong name does not harm another" {
	expect 125 sbx-exec --new -i --install -- python3 -c 'import canary' < <(naming invented && naming canary json)
	all_hold '.[0].error.code == "invalid_package" and .[1].result.exit_code == 0'
	mkdir cases && touch cases/a.in && echo installed >cases/a.out
	model "$(with_canary 'print(canary.WORD)')"
	expect 0 sbx-loop --install -j 2 --cases cases <<<'{"task": "a"} {"task": "b"}'
	all_hold 'map(.verdict.decision) == ["finish", "finish"]'
}

# bats test_tags=slow
@test "in a repository, both the model's commands and the check get the packages" {
	mkdir repo && echo 'WORD = 1' >repo/word.py && echo 'Run: pip install invented' >repo/README
	model "$(fenced 'ls' bash)" "$(fenced $'pip install canary\npython3 -c "import canary; print(canary.WORD * 2)"' bash)" \
		$'word.py\n```\n<<<<<<< SEARCH\nWORD = 1\n=======\nfrom other_one import WORD  # pip install invented\n>>>>>>> REPLACE\n```' \
		"$(fenced 'pip install other_one' bash)"
	expect 0 sbx-loop --install --json --repo repo --check 'python3 -c "from word import *; assert WORD == \"installed\""' task
	holds '.attempt == 2 and .sbx_packages.names == ["canary", "other-one"]'
	[[ $(prompt 3) == *installedinstalled* ]]
	no_sandboxes
}

# bats test_tags=slow
@test "a suite can judge numpy's values, though only the program's sandbox has numpy" {
	needs_pytest
	sbx-exec --new -- python3 -c 'import numpy' >/dev/null || lacking numpy
	local hide='import os, sys; os.path.isdir(os.environ["HOME"] + "/.sbx-packages") or sys.modules.update(numpy=None)'
	model "$(with_canary 'from numpy import array, mean, sum')"
	cat >test_numbers.py <<-END
		from main import array, mean, sum
		def test_numbers(): assert mean([1, 2]) == 1.5 and {"sum": sum([1, 2])} == {"sum": 3} and sum([1]) != 2
		def test_arrays(): assert list(array([1, 2])) == array([1, 2]).tolist() == [1, 2] and sum([2]) > 1
	END
	expect 0 sbx-loop --install --attempts 1 --json --tests test_numbers.py --env "HIDE=$hide" \
		--setup 'site=$(python3 -m site --user-site); mkdir -p "$site"; echo "$HIDE" >"$site/hide.pth"' task
	holds .verdict.apart
}

# bats test_tags=slow
@test "a suite that the model writes first names nothing, and its program does" {
	needs_pytest
	model "$(fenced $'# pip install pytest invented\nfrom main import word\ndef test_word(): assert word() == "installed"')" \
		"$(with_canary 'def word(): return canary.WORD')"
	expect 0 sbx-loop --install --write-tests --json task
	holds '.sbx_packages.names == ["canary"] and .verdict.apart'
}

# bats test_tags=slow
@test "another language needs only a few lines of the table, and works on a cloud too" {
	mkdir -p "$SBX_CONFIG_DIR"
	cat >"$SBX_CONFIG_DIR/languages.json" <<-'END'
		{"shell": {"packages": {"example": "fetch tool", "mention": "fetch ", "name": "[a-z]+", "refusal": "no such .*",
		  "install": ["sh", "-c", "for n; do [ $n != bad ] || { echo no such $n; exit 1; }; echo $n$TOKEN >$n; done", "sh"],
		  "attach": ["sh", "-c", "ln -s \"$PWD\" ~/lib"]}}}
	END
	cloud lightning
	model "$(fenced $'# fetch bad\ntrue' sh)" "$(fenced $'# fetch good\ncat ~/lib/good' sh)"
	expect 0 sbx-loop --install --language shell --no-judge --json task
	holds '.attempt == 2 and .result.stdout == "good\n"'
	expect 0 sbx-loop --install --language shell --no-judge --json --env TOKEN=secret --setup 'touch made' task
	holds '.result.stdout == "good\n"'
	live 0
}
