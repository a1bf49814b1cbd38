# The list of exceptions skips the tests that it names, and no others.
load ../helpers/common

setup() {
	enter_scratch
	printf '@%s\n\tfalse\n}\n' 'test "one: a" {' 'test "one: a longer name" {' >a.bats
}

@test "a listed test is skipped" {
	printf '# A reason.\n\na.bats: one: a\n' >list
	"$TESTS/compat/skip-exceptions.sh" list .
	[[ $(grep -n ^skip a.bats) == "2:skip 'see tests/compat/exceptions.txt'" ]]
}

@test "a listed test that does not exist is an error" {
	for entry in 'a.bats: one' 'b.bats: one: a'; do
		printf %s "$entry" >list
		expect 1 "$TESTS/compat/skip-exceptions.sh" list .
		[[ $stderr == *"does not have: $entry" ]]
	done
}
