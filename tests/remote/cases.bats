# Cases on a cloud, where share/guest/reset.sh keeps them apart.
load fake
load ../check/cases

setup() { enter_cloud; }

@test "no case sees what an earlier one left, and only a sandbox that cannot be cleaned is replaced" {
	add_traces "mkdir -p ~/.cache; touch new /tmp/new ~/.cache/new; $LEAVE_PROCESS" 'echo lost >data'
	judge 0 "$TRACES" --put data
	calls 'map(select(.op == "create")) | length == 2'
	live 0
}

@test "endless output is cut off, and a checker judges" {
	add_case c/1 yes y
	judge 1 'eval "$(cat)"' --timeout 100
	explains 'printed too much'
	judge 0 cat --checker 'cmp "$1" "$2"'
	live 0
}

@test "CPU time is measured, unless the command is killed at its timeout" {
	expect 0 sbx-exec --new -- python3 -S -c $'import time\nwhile time.process_time() < 0.3: pass'
	holds '.result | .cpu_ms >= 270 and .cpu_ms < 1000 and (has("peak_bytes") | not)'
	expect 124 sbx-exec --new --timeout 0.1 sleep 60
	holds '.result | has("cpu_ms") | not'
}

@test "a limit on CPU time is refused" {
	add_case c/1 '' ''
	fails unsupported 'cannot limit CPU time' sbx-check --cases c --cpu 1 < <(program m.sh '')
	live 0
}
