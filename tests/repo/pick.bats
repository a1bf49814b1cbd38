# sbx-pick finds the files that a task and a failure concern.
load checkout

# filler NAME COUNT: prints so many functions, of three lines each.
filler() {
	seq "$2" | sed "s/.*/def $1_&(value):\n    return value + &\n/"
}

# failure OUTPUT [TASK]: prints a record whose check has failed with this output.
failure() {
	$JQ -n --arg out "$1" --arg task "${2:-make the test pass}" \
		'{$task, result: {command: ["sh", "-c", "check"], status: "exited", exit_code: 1, stdout: $out}}'
}

# shellcheck disable=SC2016
SHOWN='def shown($path): (.files[] | select(.path == $path).text | split("\n")) as $lines |
	[(.sbx_repo.excerpts[$path] // [[1, ($lines | length)]])[] as [$first, $last] | $lines[$first - 1:$last][]] | join("\n");'

setup() {
	enter_scratch
	mkdir -p r/{pkg,tests}
	for name in alpha beta gamma; do filler $name 60 >r/pkg/$name.py; done
	{ filler early 400 && printf 'def isLeapYear(year):\n    return divides(5, year)\n' && filler late 400; } >r/pkg/dates.py
	write r/pkg/numbers.py 'def divides(a, b):' '    return b % a == 0'
	sed -i '1i from pkg.numbers import divides' r/pkg/dates.py
	{ echo 'from pkg import *' && filler test_other 400 && printf 'def test_it():\n    assert isLeapYear(2024)\n'; } >r/tests/test_all.py
	failure $'tests/test_all.py:1203: AssertionError' >record
}

@test "the failing test leads to the definitions that it uses, and large files come as excerpts" {
	expect 0 sbx-pick --budget 5000 r <record
	holds "$SHOWN"' (shown("tests/test_all.py") | contains("assert isLeapYear") and contains("from pkg import")) and
		(shown("pkg/dates.py") | contains("divides(5, year)")) and (shown("pkg/numbers.py") | contains("b % a")) and
		([shown(.files[].path)] | add | length <= 5000)'
	holds --rawfile whole r/pkg/dates.py 'any(.files[]; .text == $whole) and
		(.sbx_repo.map | contains("isLeapYear 1202") and contains("alpha.py") and length <= 625)'
}

@test "a task alone finds a name by its words" {
	expect 0 sbx-pick --budget 2000 r <<<'{"task": "leap years are off by one"}'
	holds "$SHOWN"' .files[0].path == "pkg/dates.py" and (shown("pkg/dates.py") | contains("divides(5"))'
}

@test "frames are read as tracebacks and compilers write them" {
	for frame in '  File "/workspace/pkg/beta.py", line 151, in f' $'\e[31mpkg/beta.py\e[0m:151: in f' \
		'at f (file:///workspace/pkg/beta.py:151:3)' 'at pkg.Beta.f(beta.py:151)' '../pkg/beta.py(151,2): error'; do
		expect 0 sbx-pick --budget 300 r < <(failure "$frame"$'\n/usr/lib/alpha.py:1')
		holds "$SHOWN"' .files[0].path == "pkg/beta.py" and (shown("pkg/beta.py") | contains("def beta_51"))'
	done
}

@test "named files come first whatever the budget, with their bytes and modes" {
	printf '\xef\xbb\xbfa\r\n' >r/bom && printf 'caf\xe9\n' >r/latin && chmod 755 r/latin && printf '\0' >r/binary
	expect 0 sbx-pick --budget 1 --file ./bom --file r/latin --file new.py r <record
	holds '(.files | sort_by(.path) | map(.path)) == ["bom", "latin"] and any(.files[]; .text == "\ufeffa\r\n") and
		any(.files[]; .base64 == "Y2Fm6Qo=" and .mode == "755")'
	fails invalid_path 'not text' sbx-pick --file binary r <record
}

@test "entries that are there stay, a deleted file stays away, and --exclude hides a file" {
	$JQ '.files = [{path: "pkg/dates.py", text: "mine"}] | .sbx_edit.originals = [{path: "pkg/numbers.py", text: ""}]' record >edited
	expect 0 sbx-pick --exclude r/tests --file pkg/dates.py --file pkg/numbers.py r <edited
	holds '(.files | map(select(.path | test("dates|numbers|test"))) == [{path: "pkg/dates.py", text: "mine"}]) and
		(.sbx_repo.map | contains("tests") | not)'
	sbx-pick --budget 5000 r <record >once
	sbx-pick --budget 5000 r <once >twice
	expect 0 cat twice
	holds "$SHOWN"' [shown(.files[].path)] | add | length <= 5000'
}

@test "without ctags there is a warning that names its package, and the ranking goes on" {
	mkdir bin && ln -s "$(command -v git)" bin
	PATH=$PWD/bin:$BUILD/bin expect 0 sbx-pick --budget 5000 r <record
	holds "$SHOWN"' shown("pkg/dates.py") | contains("divides(5, year)")'
	[[ $stderr == *'install the package universal-ctags'* ]]
}

# bats test_tags=slow
@test "a ctags that hangs is ended" {
	write bin/ctags '#!/bin/sh' 'exec sleep 600' && chmod +x bin/ctags
	PATH=$PWD/bin:$PATH expect 0 sbx-pick r <record
	[[ $stderr == *'ctags did not finish'* ]]
}

# bats test_tags=slow
@test "odd files and failures keep the budget, and give ranges that are in order" {
	python3 - <<-'END'
		import json, random
		chance = random.Random(1)
		parts = ["def f", "class C:", "func (", ") ", "{", "}", "(", "\n", "\n", "\r\n", "    ", "é", "import ", "f1", ".", "x" * 300]
		names = [f"{stem}.{kind}" for stem in ("a", "test_a", "__init__", "b c", "") for kind in ("py", "c", "go", "js", "md")]
		for name in names:
		    open(f"r/{name}", "w").write("".join(chance.choices(parts, k=chance.choice([0, 1, 30, 3000]))))
		with open("records", "w") as records:
		    for _ in range(40):
		        words = [f" {name}:{chance.choice([0, 1, 9, 200, 10**20])} " for name in names] + parts + ["\0", "\033["]
		        output = "".join(chance.choices(words, k=20))
		        print(json.dumps({"task": output[:20], "result": {"stderr": output}}), file=records)
	END
	expect 0 sbx-pick --budget 4000 r <records
	all_hold "$SHOWN"' length == 40 and all(([shown(.files[].path)] | add | length <= 4000) and
		all(.sbx_repo.excerpts[]? | flatten; . == sort and .[0] >= 1))'
	mkdir empty
	expect 0 sbx-pick empty <record
	holds '.files == []'
}
