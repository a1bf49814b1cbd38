# sbx-loop --samples: several solutions at once.
load ../helpers/common

setup() { enter_scratch && needs_sandbox; }

@test "only the sample that passes is shown and fetched from, and all tokens count" {
	model "$(fenced 'echo bad >out; exit 1' sh)" "$(fenced 'echo bad >out; exit 1' sh)" "$(fenced 'sleep 1; echo good >out' sh)"
	expect 0 sbx-loop --json --samples 3 --attempts 1 --no-judge --language shell --get out --log ../log task
	holds '(.sbx_sample | IN(1, 2, 3)) and .usage.calls >= .sbx_sample and .sandbox.deleted'
	[[ $(<out) == good && ! $(ls -A "$TMPDIR") ]]
	no_sandboxes
}

@test "the first in order wins, and without a winner the first is shown" {
	model "$(fenced true sh)"
	expect 0 sbx-loop --json --samples 3 --keep --no-judge --language shell task
	holds '.sbx_sample == 1'
	[[ $(sbx-list --jq .sandbox.id) == "$(jq -r .sandbox.id <<<"$output")" ]]
	expect 1 sbx-loop --samples 2 --attempts 2 --check false --language shell <<<'{"task": "t", "usage": {"calls": 10}}'
	holds '.sbx_sample == 1 and .usage.calls == 14'
}

@test "no sample outlives the loop" {
	mark=$(marker)
	model "$(fenced "exec sleep $mark" sh)"
	for signal in TERM KILL; do
		in_background sbx-loop --samples 2 --language shell task
		eventually is_sleeping "$mark"
		kill -$signal "$pid" && wait "$pid" || true
		eventually no_sandboxes
		eventually refute is_sleeping "$mark"
	done
}
