# result.cpu_ms and result.peak_bytes cover all of a command's processes.
load ../helpers/common

# Holds 40 MB, uses 0.2 s of CPU, creates the file "done", and then sleeps for as long as it is told.
WORK='import sys, time
held = b"x" * 40_000_000
while time.process_time() < 0.2: sum(range(9999))
open("done", "w").close()
time.sleep(float(sys.argv[1]))'
AWAIT='until [ -e done ]; do sleep 0.05; done'

setup() { enter_scratch && echo "$WORK" >work.py && new_box && sbx-put -s box work.py >/dev/null; }

counts_work() { holds '.result | .cpu_ms >= 180 and .peak_bytes > 40e6'; }

@test "the figures agree with GNU time" {
	[[ -x /usr/bin/time ]] || lacking "GNU time"
	expect 0 sbx-exec -s box -- /usr/bin/time -f '[%U, %S, %M]' sh -c 'python3 -S work.py 0 & python3 -S work.py 0; wait'
	holds '.result | (.stderr | fromjson) as [$user, $system, $kib]
		| [.cpu_ms / (1000 * ($user + $system) + 10), .peak_bytes / 1024 / $kib] | all(. > 0.9 and . < 1.1)'
}

@test "an orphan counts" {
	expect 0 sbx-exec -s box -c '(python3 -S work.py 0 &) | cat; sleep 0.05'
	counts_work
}

@test "a process that is left running counts, but not for the next command" {
	expect 0 sbx-exec -s box -c "setsid python3 -S work.py 600 & $AWAIT"
	counts_work
	expect 0 sbx-exec -s box true
	holds '.result | .cpu_ms < 150 and .peak_bytes > 0 and .peak_bytes < 40e6'
}

# bats test_tags=slow
@test "processes that are killed at the timeout count" {
	expect 124 sbx-exec -s box --timeout 4 -c 'setsid python3 -S work.py 600 & wait'
	counts_work
}
