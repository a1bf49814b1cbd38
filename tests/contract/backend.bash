# The contract suite runs on the backend of SBX_TEST_BACKEND: on its fake, or with SBX_TEST_LIVE on the
# real service.  There it must delete only what it made.
# shellcheck disable=SC2154 # the variables are those of common.bash
load ../helpers/common
load ../helpers/clouds

enter_backend() {
	enter_scratch && needs_sandbox || return
	export SBX_BACKEND=${SBX_TEST_BACKEND:-local}
	[[ $SBX_BACKEND == local || ${SBX_TEST_LIVE-} ]] || cloud "$SBX_BACKEND" --call-limit 2 --page 2
}

# create OPTION...: sbx-create, for a sandbox that ends with the test.
create() {
	local status=0
	sbx-create --ttl 10m "$@" >"$scratch/created" || status=$?
	tee -a "$scratch/made" <"$scratch/created"
	return $status
}

teardown() {
	[[ ! -e $scratch/made ]] || sbx-delete <"$scratch/made" >/dev/null 2>&1 || true
	[[ ! ${SBX_TEST_LIVE-} ]] || sbx-cache --prune >/dev/null
	leave_scratch
}

# is_sleeping MARK, as the guest sees it.
is_sleeping() {
	guest "grep -qsxz '[${1:0:1}]${1:1}' /proc/[0-9]*/cmdline"
}

needs_plain_user() {
	[[ $(guest 'id -u') != 0 ]] || skip "nothing is denied to root"
}
