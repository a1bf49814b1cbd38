# What a cell can do, and what its result says.
load eval

@test "variables last, and each cell has its own output and value" {
	expect 0 cell 'import sys; x = 6; print("out"); print("err", file=sys.stderr)'
	holds '.result | .stdout == "out\n" and .stderr == "err\n" and .status == "exited" and .images == []
		and .state_lost == false and .truncated == false and (has("value") or has("traceback") | not)'
	expect 0 cell $'y = "é" * x\ny'
	holds ".result | .value == \"'éééééé'\" and .stdout == \"\" and .stderr == \"\" and .peak_bytes > 1e6 and .cpu_ms >= 0"
	[[ $(value_of 'len(_)') == 6 && ! $(value_of '"é", x ; # hidden') && ! $(value_of '') ]]
	[[ $(value_of 'x # shown;') == 6 && $(value_of '__name__, sys.argv') == "('__main__', [''])" ]]
	[[ ! $(guest 'ls -A /tmp; ls -A') ]]
}

@test "subprocesses and C code print into their own cell, in order" {
	expect 0 cell 'import ctypes, os, subprocess
print(1); os.system("echo 2; echo e >&2"); ctypes.CDLL(None).printf(b"3\n"); os.write(1, b"4\xff")
job = subprocess.Popen("read go; seq 100000; touch done", shell=True, stdin=subprocess.PIPE)'
	holds '.result | .stdout_base64 == "MQoyCjMKNP8=" and .stderr == "e\n"'
	expect 0 cell 'job.communicate(b"\n"); os.path.exists("done")'
	holds '.result | .stdout == "" and .value == "True"'
}

@test "an exception gives a traceback of the cells alone, and keeps the state" {
	cell $'def f():\n    return 1 / 0'
	expect 1 cell 'import sys; x = 1; print("first", file=sys.stderr); f()'
	holds '.result | .stderr == "first\n" + .traceback and (has("value") | not) and (.traceback |
		test("^Traceback.*\n  File \"<cell 2>\", line 1.*return 1 / 0.*ZeroDivisionError: division by zero\n$"; "m")
		and (contains("sbx") | not))'
	expect 1 cell 'x = = 2'
	holds '.result.traceback | contains("x = = 2") and contains("SyntaxError") and (contains("sbx") | not)'
	expect 1 cell 'input()'
	holds '.result.traceback | contains("EOFError")'
	expect 1 cell $'class A(Exception):\n    def __repr__(self): raise self\n    __str__ = __repr__\nA()'
	expect 7 cell 'sys.exit(7)'
	expect 1 cell 'sys.exit("why")'
	holds '.result | .stderr == "why\n" and .state_lost == false'
	expect 0 cell --no-fail 'f()'
	[[ $(value_of x) == 1 ]]
}

@test "await works outside a function, beside asyncio.run, and tasks outlast their cell" {
	cell 'import asyncio; queue = asyncio.Queue(); task = asyncio.create_task(queue.get()); await asyncio.sleep(0)'
	[[ $(value_of 'asyncio.run(asyncio.sleep(0, 1))') == 1 ]]
	[[ $(value_of 'await queue.put(2); await task') == 2 ]]
	expect 1 cell 'await asyncio.sleep(0); {}[3]'
	holds '.result.traceback | contains("KeyError: 3") and (contains("base_events") | not)'
	expect 124 cell --timeout 0.2 'await queue.get(); late = True'
	holds '.result | .state_lost == false and (.traceback | contains("KeyboardInterrupt"))'
	[[ $(value_of 'await queue.put(4); await asyncio.sleep(0); "late" in dir(), queue.qsize()') == '(False, 1)' ]]
	expect 1 cell -i --timeout 10ms < <($JQ -cn 'range(10) | {exec: {code: ("while True: await asyncio.sleep(0)", "await asyncio.sleep(0)\nwhile True: pass")}}')
	all_hold 'length == 20 and all(.result | .status == "timeout" and .state_lost == false)'
}

@test "the workdir's modules can be imported, and cannot hide the interpreter's own" {
	guest 'echo "raise SystemExit" | tee socket.py ast.py >struct.py; echo N = 1 >mine.py'
	[[ $(value_of 'import mine; mine.N') == 1 ]]
	guest 'site=$(python3 -c "import site; print(site.USER_SITE)"); mkdir -p $site; echo N = 2 >$site/later.py'
	[[ $(value_of 'import later; later.N') == 2 ]]
}

@test "a cell may fork, use a pool, and close its streams" {
	expect 0 cell $'import os\nif os.fork(): os.wait()\nelse: print("child")\nos.getppid() > 0'
	holds '.result | .stdout == "child\n" and .value == "True"'
	cell $'def square(n): return n * n'
	[[ $(value_of $'import multiprocessing\nwith multiprocessing.get_context("fork").Pool(2) as pool: a = pool.map(square, [2, 3])\na') == '[4, 9]' ]]
	cell 'import sys; sys.stdout.close(); os.close(1); os.close(2); exit()'
	expect 0 cell 'print("out" + sys.stdin.read()); os.system("echo err >&2");'
	holds '.result | .stdout == "out\n" and .stderr == "err\n"'
}

@test "the cell comes from an operand, stdin or the record, and a batch runs in order" {
	[[ $(printf '\xef\xbb\xbfn = 2\r\nn\r\n' | cell --raw -) == 2 ]]
	expect 1 cell -i < <($JQ -cn '("n += 1; n", "m", "n") | {id: ., exec: {code: .}, verdict: {}}')
	all_hold 'map([.id, .result.value, .verdict]) == [["n += 1; n", "3", null], ["m", null, null], ["n", "3", null]]'
	[[ $(sbx-eval 'n = 5' <"$scratch/box.json" | sbx-eval --jq .result.value n) == 5 ]]
	expect 0 cell -i -j 4 < <($JQ -cn 'range(12) | {exec: {code: "n += 1; n"}}')
	all_hold 'map(.result.value | tonumber) | sort == [range(6; 18)]'
	expect 0 cell - < <(printf 'len("%0500000d")' 0)
	holds '.result.value == "500000"'
}

@test "--raw streams the output, and then prints the value or the traceback" {
	expect 0 cell --raw 'print("a"); [1]'
	[[ $output == $'a\n[1]' && ! $stderr ]]
	expect 1 cell --raw 'print("a"); b'
	[[ $output == a && $stderr == Traceback*NameError* ]]
	in_background sbx-eval -s box --raw 'import time; print("early"); time.sleep(600)' >out
	eventually grep -q early out
}

@test "mistakes are refused before anything runs" {
	fails missing_field exec.code cell
	fails usage 'one operand' cell print 1
	fails usage 'both want stdin' cell -i -
	fails usage UTF-8 cell $'\xff'
	fails usage 64M cell --max-output 65M 1
	fails usage 'add -i' cell -j 2 1
	fails too_large '8 MiB' cell - </dev/zero
	fails invalid_record exec.code cell -i <<<'{"exec": {"code": 1}}'
	fails invalid_record exec.env cell -i <<<'{"exec": {"code": "1", "env": {"A": "b"}}}'
	fails sandbox_not_found other sbx-eval -s other 1
	[[ ! $(guest 'ls -A /dev/shm') ]]
}

@test "--to saves each image under a new name, and never through a link" {
	mkdir out && echo mine | tee target >out/figure-2.png
	ln -s ../target out/figure-1.png && ln -s ../absent out/figure-3.png
	expect 0 cell --to out "${PICTURE}Picture(70000)"
	holds '.result.images | length == 1 and (.[0] | .type == "image/png" and .to == "out/figure-4.png")'
	$JQ -r '.result.images[0].base64' <<<"$output" | base64 -d | cmp - out/figure-4.png
	[[ $(wc -c <out/figure-4.png) == 70008 && $(cat target out/figure-2.png) == $'mine\nmine' && ! -e absent ]]
	expect 0 cell --raw --to new/plots 'display(1, Picture()); Picture()'
	[[ $output == 1*Picture*Picture* && $stderr == *"saved 'new/plots/figure-2.png'"* ]]
	expect 0 cell --raw 'Picture()'
	[[ $stderr == *'--to DIR saves'* ]]
	fails invalid_path target cell --to target 'Picture()'
	holds '.result.images | length == 1'
}

# bats test_tags=slow
@test "each of matplotlib's figures is returned once, by the cell that drew it" {
	guest 'python3 -c "import importlib.util as u; exit(not u.find_spec(\"matplotlib\"))"' || lacking matplotlib
	expect 0 cell --to out 'import matplotlib; matplotlib.use("Agg"); import matplotlib.pyplot as plt
plt.figure(figsize=(1, 1)); plt.plot([1, 2]); plt.show()
figure, axes = plt.subplots(figsize=(3, 1)); axes.bar([1], [2]); figure'
	holds '.result.images | length == 2 and .[0].base64 != .[1].base64'
	sbx-put -s box out
	[[ $(value_of '[round(w / h) for h, w, _ in (plt.imread(f"out/figure-{n}.png").shape for n in (1, 2))]') == "[1, "[23]"]" ]]
	expect 0 cell 1
	holds '.result.images == []'
	expect 0 cell figure
	holds '.result.images | length == 1'
	expect 1 cell 'plt.plot([1]); 1 / 0'
	holds '.result.images | length == 1'
	expect 1 cell 'plt.title(r"$\nonsense$");'
	holds '.result.traceback | contains("nonsense")'
	expect 0 cell 2
	holds '.result.images == []'
}
