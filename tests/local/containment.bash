# Under SBX_TEST_WARM, the test's sbx-exec is the one of warm-exec.c, which starts every command warm.
# shellcheck disable=SC2154 # common.bash sets scratch.

setup() {
	enter_scratch
	[[ ${SBX_TEST_WARM-} ]] || return 0
	needs_sandbox
	export SBX_TEST_WARM=$BATS_FILE_TMPDIR/snapshot
	[[ -s $SBX_TEST_WARM ]] ||
		sbx-exec --new --put "$BUILD/share/sbx/guest/warm" --raw python3 /workspace/warm/start.py >"$SBX_TEST_WARM"
	mkdir "$scratch/bin" && ln -s "$BUILD/tests/warm-exec" "$scratch/bin/sbx-exec"
	PATH=$scratch/bin:$PATH
}
