# --warm and --preload.  `make test-warm` runs isolation.bats and limits.bats warm too.
load ../helpers/common

setup() {
	enter_scratch
	needs_sandbox
	[[ $HOSTTYPE == x86_64 ]] || skip "only x86-64 starts warm"
}

# programs WORDS: prints a record for each program of alike.txt.  WORDS is jq's array of the command.
programs() {
	$JQ -cRs "split(\"=== \")[1:][] | split(\"\\n\") | .[0] as \$id | (.[1:] | join(\"\\n\")) as \$text |
		{\$id, files: [{path: \"sub/p.py\", \$text}], exec: {command: $1, stdin: \$text}}" "$TESTS/local/guest/alike.txt"
}

# alike FILE [OPTION...]: checks that each record ran warm, with the status and output of a cold run.
alike() {
	expect 0 python3 -B "$TESTS/bench/warm.py" "$1" sbx-exec --new -j 2 "${@:2}"
	holds '.records > 0 and .warm == .records and .unsteady == 0'
}

# warm_run OPTION... -- ARG...: runs a command in a new sandbox, and prints whether it was warm and its output.
warm_run() {
	sbx-exec --new --warm --jq '.result | "\(.warm) \(.stdout | rtrimstr("\n"))"' "$@"
}

# module NAME TEXT: writes a module that can be preloaded with the options in $own.
module() {
	mkdir -p lib && echo "$2" >"lib/$1.py" && chmod a+x "$scratch" && chmod -R a+rX "$scratch/work"
	own=(--mount "$PWD/lib" --env "PYTHONPATH=$PWD/lib")
}

@test "a program in a file sees and does the same, warm or cold" {
	programs '["env", "PYTHONUNBUFFERED=", "python3", "sub/p.py", "a b", ""]' >records
	alike records
}

# bats test_tags=slow
@test "so does one from -c, -m or stdin, and with options and variables of Python's" {
	{
		programs '["python3", "-c", $text, "x"]'
		programs '["python", "-m", "sub.p", "x"]'
		programs '["python3", "-", "x"]'
		programs '["/usr/bin/python3", "-I", "-OO"]'
		programs '["env", "PYTHONIOENCODING=latin1", "PYTHONWARNINGS=error", "python3", "-S", "./sub/p.py"]'
	} >records
	alike records --env A=b
}

@test "what cannot start warm runs cold, and the result says so" {
	$JQ -cn '["echo", "a"], "python3 -c 1", ["python3", "-V"], ["python3", "-X", "dev", "-c", "1"], ["python3", "missing.py"],
		["python3", "sub"], ["python3", "-c", "import json; print(json.a)"] |
		{exec: ., files: [{path: "sub/__main__.py", text: "print(1)"}, {path: "json.py", text: "a = 2"}]}' >records
	expect 0 python3 -B "$TESTS/bench/warm.py" records sbx-exec --new
	holds '. == {records: 7, warm: 0, errors: 0, unsteady: 0, different: 0}'
	expect 0 sbx-exec --new --warm -- true
	holds '.result.warm == false'
	expect 0 sbx-exec --new -- python3 -c ''
	holds '.result | has("warm") | not'
	fails usage 'add --new' sbx-exec -s box --warm -- true
	fails usage 'one Python module' sbx-exec --new --preload 'a,b' -- true
}

@test "a module is imported once, confined, without a network, and before any record's files are there" {
	serve files.py . "$scratch/reached"
	module once "import os, socket
token = os.urandom(8).hex()
seen = os.listdir('/workspace'), os.path.exists('$PWD/records'), socket.socket().connect_ex(('127.0.0.1', $port)) != 0"
	$JQ -cn 'range(3) | {files: [{path: "p.py", text: "import once; print(once.token, once.seen); once.token = 1"}],
		exec: ["python3", "p.py"]}' >records
	expect 0 sbx-exec --new -j 2 --net open "${own[@]}" --preload once <records
	all_hold 'map(.result.stdout) | length == 3 and (unique | length == 1) and (.[0] | endswith(" ([], False, True)\n"))'
	no_sandboxes
}

@test "no record's text is in another's memory, and the snapshot is out of reach" {
	$JQ -cn --rawfile text "$TESTS/local/memory.py" 'range(3) | {files: [{path: "memory.py", $text}], exec: {command:
		["python3", "-c", "import os, runpy, sys; sys.argv[1] = str(os.getpid()); runpy.run_path(\"memory.py\", run_name=\"__main__\")",
		"canary-\(.)"]}}' >records
	for number in 0 1 2; do echo "canary-$number"; done >expected
	sbx-exec --new --warm --raw <records | grep -ao 'canary-[0-9]' | uniq | diff - expected
	expect 0 warm_run -- python3 -c 'import os
spans = [line.split()[0] for line in open("/proc/self/maps") if "memfd:" in line and line.split()[1][3] == "p"]
try: open("/proc/self/map_files/" + spans[-1], "r+b")
except PermissionError: print("closed", "rw-s" in open("/proc/self/maps").read())'
	[[ $output == 'true closed False' ]]
}

# bats test_tags=slow
@test "each program gets its own random numbers and names" {
	module used 'import multiprocessing, random, ssl, tempfile; ssl.RAND_bytes(1), tempfile.mktemp()'
	$JQ -cn 'range(3) | {exec: ["python3", "-c", "from used import *
print(random.random(), ssl.RAND_bytes(8).hex(), tempfile.mktemp(), multiprocessing.current_process().authkey.hex())"]}' >records
	expect 0 sbx-exec --new "${own[@]}" --preload used <records
	all_hold 'all(.result.warm) and ([.[].result.stdout | split(" ")[]] | unique | length == 12)'
}

# bats test_tags=slow
@test "NumPy is seeded afresh, and its threads work" {
	/usr/bin/python3 -c 'import importlib.util as u; exit(not u.find_spec("numpy"))' || lacking NumPy
	$JQ -cn 'range(2) | {exec: ["python3", "-c", "import numpy; a = numpy.random.rand(200, 200); print((a @ a).sum())"]}' >records
	expect 0 sbx-exec --new --preload numpy.random <records
	all_hold 'all(.result.warm) and (map(.result.stdout) | unique | length == 2)'
}

# bats test_tags=slow
@test "a preload that cannot be copied gives one warning, and every record runs cold" {
	$JQ -cn 'range(2) | {exec: ["python3", "-c", "print(1)"]}' >records
	while IFS='|' read -r text reason; do
		module bad "$text"
		expect 0 sbx-exec --new -j 2 "${own[@]}" --preload bad <records
		all_hold 'map(.result | [.warm, .stdout]) == [[false, "1\n"], [false, "1\n"]]'
		[[ $stderr == *"python3 starts cold: "*"$reason"* && $stderr != *$'\n'* ]]
	done <<-'END'
		import missing|No module named 'missing'
		import os; os.abort()|status 134
		print("hello\33")|printed: hello
		import atexit; atexit.register(print, "bye")|an empty program printed: bye
		import mmap; shared = mmap.mmap(-1, 1)|shared memory
		kept = open("/etc/passwd")|/etc/passwd open
		import threading as t; t.Thread(target=t.Event().wait).start()|a thread running
		import os; os.system("sleep 9 &")|a process running
	END
	no_sandboxes
}

# bats test_tags=slow
@test "a preload that hangs is given up" {
	module bad 'import time; time.sleep(600)'
	SBX_PATIENCE=3 expect 0 warm_run "${own[@]}" --preload bad -- python3 -c 'print(1)'
	[[ $output == 'false 1' && $stderr == *SBX_PATIENCE* ]]
	no_sandboxes
}

# bats test_tags=slow
@test "a record's variables are seen from Python's start, however many kinds there are" {
	module early 'import os; value = os.environ["N"]'
	$JQ -cn 'range(10) | {exec: {command: ["python3", "-c", "import early; print(early.value)"], env: {N: "\(.)"}}}' >records
	expect 0 sbx-exec --new "${own[@]}" --preload early <records
	all_hold 'map(.result.stdout | fromjson) == [range(10)] and .[0].result.warm and (.[9].result.warm | not)'
}

@test "a setup's modules are preloaded, and a record that changes one gets its own version" {
	setup='echo "value = 1" >own.py'
	$JQ -cn '[], [{path: "own.py", text: "value = 2"}], [{path: "sitecustomize.py", text: "print(end=\"0\")"}] |
		{files: ., exec: ["python3", "-c", "import own; print(own.value)"]}' >records
	expect 0 sbx-exec --new --setup "$setup" --env PYTHONPATH=/workspace --preload own <records
	all_hold 'map(.result | [.warm, .stdout]) == [[true, "1\n"], [false, "2\n"], [false, "01\n"]]'
}

# bats test_tags=slow
@test "an image's own Python starts warm, and an image without one fails as it does cold" {
	make_image
	expect 127 sbx-exec --new --warm --image image -- python3 -c 1
	holds '.result | .warm == false and (.stderr | contains("command not found"))'
	library=$(/usr/bin/python3 -Sc 'import os; print(os.path.dirname(os.__file__))')
	for file in /usr/bin/python3 $(ldd /usr/bin/python3 "$library"/lib-dynload/_ctypes.* | grep -o ' /[^ :]*\.so[^ ]*'); do
		install -D "$file" "image$file"
	done
	expect 0 warm_run --image image --mount "$library" -- python3 -c 'import json; print(open("/etc/issue").read())'
	[[ $output == 'true mine' ]]
}

@test "sbx-check runs cases warm, within their limits" {
	mkdir cases && echo 2 >cases/a.in && echo 4 >cases/a.out && echo 0 >cases/b.in && echo 0 >cases/b.out
	echo 'n = int(input())
while not n: pass
print(n * 2)' >main.py
	expect 1 sbx-check -n --warm --put main.py --file main.py --cases cases --cpu 0.2
	holds '.result | .warm and (.cases | map(.status) == ["passed", "timeout"])'
}

# bats test_tags=slow
@test "sbx-check runs a suite warm, apart or together" {
	needs_pytest
	echo 'def double(n): return n * 2' >main.py
	printf 'from main import double\ndef test_right(): assert double(2) == 4\ndef test_wrong(): assert double(2) == 5\n' >test_main.py
	for how in '' --together; do
		expect 1 sbx-check -n --warm --put main.py --file main.py --tests test_main.py ${how:+"$how"}
		holds '.result | .warm and (.stdout | contains("assert 4 == 5") and contains("1 failed, 1 passed"))'
	done
}

# bats test_tags=slow
@test "a suite under pytest gets a preloaded module as it is, even beside a lazy one" {
	needs_pytest
	module once 'import json, sys, types
class Lazy(types.ModuleType): __dict__ = property(lambda _: vars(__import__("json")))
sys.modules["lazy"], early = Lazy("lazy"), "start.py" in sys.argv[0]'
	echo 'from once import early' >main.py
	printf 'import main, once\ndef test_early(): assert main.early and once.early\n' >test_main.py
	for how in '' --together; do
		expect 0 sbx-check -n "${own[@]}" --preload once --put main.py --file main.py --tests test_main.py ${how:+"$how"}
	done
}

@test "a suite tests a program that has the name of a preloaded module, and not that module" {
	$JQ -cn '{file: "bisect.py", files: [{path: "bisect.py", text: "def bisect(items, item): return 0"}],
		sbx_tests: {script: "import statistics, bisect\nassert bisect.bisect([1], 2) == 1"}}' >record
	expect 1 sbx-check --warm <record
	holds '.result.warm and .verdict.apart'
}

# bats test_tags=slow
@test "programs share their addresses, and cannot tell those of a suite that runs apart" {
	$JQ -cn 'range(2) | {file: "main.py", files: [{path: "main.py", text: "import json\ndef place(): return repr(json.loads)"}],
		sbx_tests: {script: "import json\nfrom main import place\nraise Exception(place(), repr(json.loads))"}}' >records
	expect 1 sbx-check --warm <records
	all_hold 'all(.verdict.apart) and (map(.result.stdout | [scan("0x[0-9a-f]+")] | unique) | .[0] == .[1] and (.[0] | length) == 2)'
}

# bats test_tags=slow
@test "a preload neither supplies a forgotten import nor loses an exit hook or unwritten data" {
	module sitecustomize 'import atexit, sys; sys.flags.optimize and atexit.register(lambda: "loud" in sys.argv and print("last"))'
	mkdir lib/pack && touch lib/pack/__init__.py
	module pack/part 'import ctypes, typing; ctypes.pythonapi.Py_IncRef(ctypes.py_object(typing.List))'
	$JQ -cn '["-O", "-c", "", "loud"], ["-c", "import pack; pack.part"],
		["-c", "import typing\nclass A: f = lambda: 1\ntyping.List[A]; out = open(1, \"w\", closefd=False); out.write(\"a\")"] |
		{exec: (["python3"] + .)}' >records
	alike records "${own[@]}" --preload pack.part
}
