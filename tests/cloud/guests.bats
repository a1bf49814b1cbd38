# A cloud guest can reach the files and processes through which we talk to it.
load double

setup() { enter_cloud && new_box; }

guest() { sbx-exec -s "$box" --raw -c "$1"; }

@test "a command that empties /tmp, or claims not to have started, still runs once" {
	fault run drop-after
	fails io_error "removed /tmp/.sbx-jobs" sbx-exec -s "$box" -c 'echo ran >>count; sleep 0.05; find /tmp -mindepth 1 -delete'
	expect 125 sbx-exec -s "$box" -c 'echo ran >>count; touch "/tmp/.sbx-jobs/$SBX_JOB/ended.absent.0"; sleep 0.3'
	[[ $(guest 'wc -l <count') == 2 ]]
}

@test "output that a slow reader holds up goes on, also from the very end of a piece" {
	sbx-exec -s "$box" --raw --timeout 15 -c 'head -c 40M /dev/zero; sleep 1; head -c 1M /dev/zero' | { sleep 1 && wc -c; } >count
	[[ $(<count) == $((41 << 20)) ]]
}

@test "a put that loses a piece fails, and leaves no part of the file" {
	head -c 9000000 /dev/zero >big
	guest 'for n in $(seq 3000); do for piece in /tmp/.sbx-*.2.*; do [ ! -e "$piece" ] || { rm "$piece"; exit; }; done; sleep 0.005; done >/dev/null 2>&1 &'
	fault run slow '{"seconds": 0.3, "times": 9}'
	fails io_error "vanished" sbx-put -s "$box" big
	guest 'test ! -e big'
}

# forge LINE: soon, that line is what the next transfer prints.
forge() {
	guest "for n in \$(seq 3000); do for out in /tmp/.sbx-jobs/*/out; do
		[ \"\${out%/*}\" = /tmp/.sbx-jobs/\$SBX_JOB ] || [ -e \"\${out%/*}\"/over ] || { { $1; } >\"\$out\"; exit; }
	done; sleep 0.005; done >/dev/null 2>&1 &"
}

@test "a guest cannot make a put take in data" {
	head -c 9000000 /dev/zero >big
	forge 'head -c 20M /dev/zero'
	fails protocol_error "not asked for" sbx-put -s "$box" big
}

@test "variables that a guest stores do not reach transfers" {
	guest 'echo "exit 0" >/tmp/.sbx-jobs/env; echo hi >file'
	[[ $(sbx-get -s "$box" --raw file) == hi ]]
}
