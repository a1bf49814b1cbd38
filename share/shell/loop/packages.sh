# shellcheck shell=bash
# --install: when the model names new packages, a sandbox that has them replaces the task's.

# The record's sbx_packages, as it was when the present sandbox was created.
installed=null

note_packages() {
	installed=$(jq -c .sbx_packages </dev/stdin)
	pass_on
}

# Packages that cannot be had use up an attempt.  The task goes on with those that it had before.
blame_packages() {
	if ! record_is '.error.code == "invalid_package"'; then
		pass_on
		return "$FAILED"
	fi
	# shellcheck disable=SC2016 # The variable is jq's.
	run_tool jq -c --argjson had "$installed" '
		.verdict = {decision: "retry", explanation: "nothing ran, and no new package was added: \(.error.message)"}
		| del(.error) | if $had then .sbx_packages = $had else del(.sbx_packages) end' >"$scratch/refused" ||
		return "$FAILED"
	create_sandbox <"$scratch/refused" && return 1
}

install_packages() {
	if record_is --argjson had "$installed" ".sbx_packages == \$had"; then
		pass_on
		return
	fi
	say "the model asks for these packages: $(jq -r '.sbx_packages.names // [] | join(" ")' </dev/stdin)"
	! given repo || drop_staging
	await_fingerprint
	in_sandbox sbx-delete >/dev/null
	! given repo || close_explorer
	catch blame_packages chain create_sandbox note_packages
}

# with_packages STEP [ARG...]: runs the step, and then installs the packages that it has named.
with_packages() {
	local status
	"$@" >"$scratch/named"
	status=$?
	((status == 0)) || { pass_on <"$scratch/named" && return "$status"; return; }
	install_packages <"$scratch/named"
}
