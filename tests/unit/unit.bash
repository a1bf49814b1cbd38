# The unit tier calls pure functions of the library through the small C programs in this directory.
# It starts no server and no sandbox.  `make test-unit` builds the programs and runs it.
DRIVERS=${SBX_TEST_BUILD:-$BATS_TEST_DIRNAME/../../build}/tests

setup() {
	export SBX_CONFIG_DIR=$BATS_TEST_TMPDIR
	cd "$BATS_TEST_TMPDIR" || return
}

# prints TEXT PROGRAM ARG...: checks that one of those programs succeeds, and prints this text.
prints() {
	local output
	output=$("$DRIVERS/$2" "${@:3}") || return
	printf 'ran: %s\nexpected: %s\nprinted:  %s\n' "${*:2}" "$1" "$output"
	[[ $output == "$1" ]]
}

# answers WORDS PROGRAM ARG...: does the same for a program that prints one word on each line.
answers() {
	prints "${1// /$'\n'}" "${@:2}"
}
