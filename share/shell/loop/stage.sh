# shellcheck shell=bash
# --repo: stages a clean copy of the repository for the next check, while the model is at work.
#
# The copy comes with the caches of the first check, in which none of the model's code has run.  They
# are kept on the host, so nothing that an attempt writes can reach a later one.

# state is "none", "running", "ready" or "failed".
declare -A staging=([state]=none [job]='' [has_new_caches]=false)

save_caches() {
	in_sandbox sbx-exec --raw --timeout 10m -- /bin/sh -c "$(<"$LOOP/../../guest/caches.sh")" sh "${box[since]}" \
		>"$scratch/caches.part" && [[ -s $scratch/caches.part ]] && mv "$scratch/caches.part" "$scratch/caches"
}

restore_caches() {
	[[ ! -e $scratch/caches ]] ||
		in_sandbox sbx-exec --raw --timeout 10m --stdin "$scratch/caches" -- env -u TAR_OPTIONS /bin/tar -xPf - >/dev/null
}

copy_repository() {
	interruptibly sbx-check --reuse --stage "${for_check[@]}" "${for_put[@]}" <"$scratch/created" >"$scratch/staged"
}

# Runs in the background, so it takes its own tools with it when it is ended.
stage_copy() {
	trap 'stop_jobs; exit 1' HUP TERM
	! ${staging[has_new_caches]} || save_caches
	if is_cheap_to_replace; then
		in_sandbox sbx-delete >/dev/null &&
			interruptibly sbx-create "${for_create[@]}" -i -s "${box[name]}" <"$scratch/created" >/dev/null
	else
		extend_sandbox && clean_sandbox
	fi && restore_caches && copy_repository
}

start_staging() {
	[[ ${staging[state]} == none ]] && has_check || return 0
	stage_copy </dev/null 2>/dev/null &
	staging+=([state]=running [job]=$! [has_new_caches]=false)
}

await_staging() {
	[[ ${staging[state]} == running ]] || return 0
	if wait "${staging[job]}"; then staging[state]=ready; else staging[state]=failed; fi
}

# Call this before anything else replaces the sandbox.
drop_staging() {
	await_staging
	staging[state]=none
}

# For a copy that must wait for a further reply.
renew_staging() {
	await_staging
	[[ ${staging[state]} != ready ]] || extend_sandbox 2>/dev/null
}

# Starts over with a new sandbox, and reports a failure in the record.
stage_anew() {
	replace_sandbox >"$scratch/replaced" || { pass_on <"$scratch/replaced"; return "$FAILED"; }
	if ! restore_caches 2>/dev/null; then
		rm -f "$scratch/caches"
		stage_anew <"$scratch/replaced"
	elif copy_repository; then
		pass_on <"$scratch/replaced"
	else
		# shellcheck disable=SC2016 # The variable is jq's.
		run_tool jq -c --slurpfile staged "$scratch/staged" '.error = $staged[0].error' <"$scratch/replaced"
		return "$FAILED"
	fi
}

patch_removes_a_file() {
	local record
	record=$(</dev/stdin)
	[[ $record == *'\ndeleted file mode '* || $record == *'\nrename from '* ]]
}

# on_staged_copy STEP: runs a step that uses the copy up.
on_staged_copy() {
	start_staging
	await_staging
	local state=${staging[state]}
	staging[state]=none
	# However old an output is, make takes it as it is once its source has gone.
	if [[ -e $scratch/caches ]] && patch_removes_a_file; then
		rm -f "$scratch/caches"
		state=stale
	fi
	if [[ $state == ready ]]; then "$1"; else chain stage_anew "$1"; fi
}
