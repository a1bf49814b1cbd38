# These suites run on the fake of SBX_TEST_BACKEND.
# shellcheck disable=SC2034,SC2154 # the variables are shared with common.bash and the suites
load ../helpers/common
load ../helpers/clouds

PROVIDER=${SBX_TEST_BACKEND:-daytona}

enter_cloud() {
	enter_scratch && cloud "$PROVIDER" "$@"
}

# Sets box, to the id of a new sandbox.
new_box() {
	box=$(sbx-create --jq .sandbox.id "$@")
	forget_calls
}

has_case() {
	[[ $(by_provider yes yes yes) ]]
}

# Skips a test that spells out each vendor's requests, on a provider for which it has no case.
needs_case() {
	has_case || skip "by_provider has no case for $PROVIDER"
}

# by_provider DAYTONA LIGHTNING LIZARD: prints the argument for the provider under test.
by_provider() {
	case $PROVIDER in
	daytona) echo "$1" ;;
	lightning) echo "$2" ;;
	lizard) echo "$3" ;;
	esac
}

# on_daytona VALUE OTHERWISE: Daytona alone finds sandboxes and snapshots by a name that we choose.
on_daytona() {
	if [[ $PROVIDER == daytona ]]; then echo "$1"; else echo "$2"; fi
}

# Puts a copy of the tools first on PATH, for the test to change.
copy_tools() {
	mkdir -p tools/share
	cp -RL "$BUILD"/{bin,libexec} tools
	cp -RL "$BUILD/share/sbx" tools/share
	PATH=$PWD/tools/bin:$PATH
}

has_call() {
	grep -qs "\"op\": *\"$1\"" "$scratch/calls"
}

# signal_in_flight SIGNAL OP COMMAND...: signals it while the fake holds its request for OP.  Sets pid.
signal_in_flight() {
	local faults
	faults=$(fake stats | jq .faults)
	fault "$2" held
	in_background "${@:3}"
	eventually has_counted faults $((faults + 1))
	kill "-$1" "$pid"
	fake release '{}'
}

# has_counted created|faults NUMBER
has_counted() {
	(($(fake stats | jq ".$1") >= $2))
}
