# Timeouts, signals, calls at once, and the loss of the state.
load eval

STUBBORN=$'import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN); begun(); time.sleep(600)'

# is_new: checks that the state is gone, and that this is not reported again.
is_new() {
	expect 0 cell '"x" in dir()'
	holds '.result | .value == "False" and .state_lost == false'
}

@test "a timeout interrupts the cell and its processes, and keeps the state and older processes" {
	old=$(marker) new=$(marker)
	cell "import os, signal, subprocess; x = 1; job = subprocess.Popen(['sleep', '$old'])
signal.signal(signal.SIGINT, signal.SIG_IGN)"
	expect 124 cell --timeout 0.5 $'print("so far")\nwhile True: x = 2'
	holds '.result | .status == "timeout" and .stdout == "so far\n" and .state_lost == false
		and (.traceback | contains("KeyboardInterrupt"))'
	expect 124 cell --raw -i <<<"{\"exec\": {\"code\": \"os.system('sleep $new')\", \"timeout\": 0.5}}"
	[[ $stderr == *'interrupted at its --timeout'* ]]
	refute is_sleeping "$new"
	expect 1 cell -i --timeout 1ms < <($JQ -cn 'range(20) | {exec: {code: "while True: pass"}}')
	[[ $(value_of 'x, job.poll()') == '(2, None)' ]]
}

@test "a cell that ignores its timeout is killed with its processes, and the result says so" {
	child=$(marker)
	cell "import subprocess; x = subprocess.Popen(['sleep', '$child'])"
	expect 124 cell --timeout 1 "$BEGUN$STUBBORN"
	holds '.result | .status == "timeout" and .state_lost'
	[[ $stderr == *'state of earlier cells is lost'* ]]
	eventually refute is_sleeping "$child"
	is_new
}

@test "an interpreter that exits or crashes is reported once, with its output so far" {
	expect 3 cell 'import os; x = 1; print("last"); os._exit(3)'
	holds '.result | .status == "exited" and .stdout == "last\n" and .state_lost'
	is_new
	expect 139 cell 'import ctypes; x = 1; ctypes.string_at(0)'
	holds '.result | .status == "signaled" and .state_lost'
	is_new
	expect 0 cell --no-fail 'import os; x = 1; os.closerange(3, 100)'
	holds '.result | .exit_code != 0 and .state_lost'
	is_new
	expect 137 cell 'import os, time; x = 1; os.kill(os.getppid(), 9); time.sleep(600)'
	holds '.result.state_lost'
	is_new
}

@test "a state that is lost between cells is reported by the next cell, which still runs" {
	for victim in 'getpid' 'getppid'; do
		worker=$(value_of 'import os; x = 1; os.getpid()')
		guest "kill -9 $(value_of "os.$victim()"); while [ -e /proc/$worker ]; do sleep 0.01; done"
		expect 0 cell '"x" in dir()'
		holds '.result | .value == "False" and .state_lost'
		is_new
	done
}

@test "a cell that passes the memory limit fails, and the next one runs" {
	guard=$(sbx-create -s small --memory 100M --jq .sandbox.guards.memory)
	expect 0 sbx-eval -s small --no-fail 'x = b"a" * 2**30'
	if [[ $guard == *cgroup* ]]; then
		holds '.result | .status == "out_of_memory" and .exit_code == 137 and .state_lost'
	else
		holds '.result.traceback | contains("MemoryError")'
	fi
	expect 137 sbx-eval -s small 'import os; os.kill(os.getpid(), 9)'
	holds '.result.status == "signaled"'
	[[ $(sbx-eval -s small --raw 1) == 1 ]]
}

@test "a signal to the tool interrupts its cell, and keeps the state" {
	start_cell 'import time; x = 1; print("so far"); begun(); time.sleep(600)'
	kill -TERM "$pid"
	ends_with 143
	holds '.error.code == "interrupted" and .result.stdout == "so far\n" and .result.state_lost == false'
	guest 'rm begun'
	start_cell 'x += 1; begun(); time.sleep(600)'
	kill -KILL "$pid"
	[[ $(value_of x) == 2 ]]
	cell --raw 'while True: print(x)' | head -n 1
	[[ $(value_of x) == 2 ]]
}

# bats test_tags=slow
@test "if a killed tool's cell has to be killed too, the next cell reports the loss" {
	start_cell "x = 1; $STUBBORN"
	kill -KILL "$pid"
	expect 0 cell 1
	holds '.result.state_lost'
	is_new
}

@test "first calls at once share one interpreter, and take turns" {
	for n in 1 2 3 4; do
		cell --raw "import time; print($n); n = globals().get('n', 0); time.sleep(0.05); print($n); n += 1" >"out$n" 3>&- &
		calls+=($!)
	done
	wait "${calls[@]}"
	[[ $(cat out? | xargs) == '1 1 2 2 3 3 4 4' && $(value_of n) == 4 ]]
}

# bats test_tags=slow
@test "a cell that gives up waiting for its turn never runs, and interrupts no other" {
	start_cell $'import os, time; begun()\nwhile not os.path.exists("go"): time.sleep(0.01)'
	first=$pid
	in_background sbx-eval -s box 'ran = 1' >second
	fails sandbox_busy 'did not run' cell --timeout 0.1 'ran = 2'
	kill "$pid" && refute wait "$pid"
	guest 'touch go'
	pid=$first ends_with 0
	[[ $(value_of '"ran" in dir()') == False ]]
}

# bats test_tags=slow
@test "a slow reader of the output does not cost the state" {
	cell --raw --timeout 0.5 $'x = 1\nwhile True: print("a" * 1000)' | { sleep 5 && cat >/dev/null; }
	[[ $(value_of x) == 1 ]]
}

@test "a sandbox that ends during a cell is an error" {
	start_cell 'import time; begun(); time.sleep(600)'
	sbx-delete -s box
	ends_with 125
	holds '.error.code == "sandbox_not_found"'
}
