# shellcheck shell=bash
# --write-tests: the model writes a suite, and then a program that passes it.
#
#     generate_suite -> stage -> vet_suite -> workflow_program
#         ^-------------------------'  retry

generate_suite() {
	generate --write-tests
}

# A suite that passes here stays in the record's files, and is put afresh for each attempt.
vet_suite() {
	announce "checking that it loads, and fails without a solution"
	if run_tool sbx-exec "${for_exec[@]}" --vet >"$scratch/run"; then
		run_tool jq -c 'del(.result)' <"$scratch/run" || return "$FAILED"
	else
		judge_with --no-model <"$scratch/run"
	fi
}

write_suite() {
	repeat suite renew_sandbox ${opt[pages]+pick_docs} generate_suite stage vet_suite
}

workflow_tests_first() {
	if resumes_in attempt; then workflow_program; else chain write_suite workflow_program; fi
}
