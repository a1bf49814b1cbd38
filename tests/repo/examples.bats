# The repair as a pipeline, as rules for make, and over SWE-bench's instances.
# bats file_tags=slow
load ../helpers/common
load repo

SHARE=$TESTS/../share

setup() { enter_scratch && needs_sandbox && mkdir a__cal && cd a__cal && make_repository && cd ..; }

@test "the pipeline retries after a refused edit and a failed check" {
	model "$(leap 7 8)" "$(leap 1 2)" "$(leap 2 0)"
	expect 0 "$SHARE/examples/repair-by-hand.sh" a__cal "$CHECK" task
	git -C a__cal apply <"$scratch/stdout"
	grep '== 0' a__cal/cal/dates.py
}

@test "make has a patch only if it has passed" {
	model "$(leap 1 2)" "$(leap 1 0)"
	repair() { MAKEFLAGS='' make -s -f "$SHARE/examples/repair.mk" REPO=a__cal CHECK="$CHECK" TASK="it's off"; }
	expect 2 repair
	[[ ! -e fix.patch ]] && rm edited.json
	expect 0 repair
	git -C a__cal apply <fix.patch
}

@test "an instance is solved at its own commit, and its answer is never shown" {
	git -C a__cal -c user.name=a -c user.email=a@b commit -qm first
	jq -cn --arg commit "$(git -C a__cal rev-parse HEAD)" '{instance_id: "a__cal-1", repo: "a/cal", base_commit: $commit,
		problem_statement: "is_leap is off", patch: "marmot", test_patch: "marmot"} | ., .repo = "../x", del(.repo)' >instances
	echo 'later = 1' >a__cal/cal/dates.py
	model "$(leap 1 0)" "$FINISH"
	expect 125 sbx-each -- bash "$SHARE/eval/swe-solve.sh" . < <(jq -cf "$SHARE/eval/swe-tasks.jq" instances)
	all_hold 'map(.verdict.decision // .error.code) == ["finish", "invalid_record", "invalid_record"]'
	expect 0 jq -cf "$SHARE/eval/swe-predictions.jq" --arg model m <<<"$output"
	all_hold '.[0] | keys == ["instance_id", "model_name_or_path", "model_patch"] and (.model_patch | contains("== 0"))'
	refute grep marmot "$scratch/requests"
	[[ ! $(ls -A "$TMPDIR") ]]
}
