# The HTTP client, where no tool of today reaches it.  A cloud's fake logs what arrives.
load ../helpers/common
load ../helpers/clouds

@test "a request carries its body with any method, and none if it has none" {
	cloud lizard
	for method in POST PUT PATCH DELETE; do
		expect 0 "$BUILD/tests/http" $method "$origin/a" '{"n": 1}'
	done
	expect 0 "$BUILD/tests/http" GET "$origin/a" ''
	calls 'map([.method, .body.n]) == [["POST", 1], ["PUT", 1], ["PATCH", 1], ["DELETE", 1], ["GET", null]]'
	calls 'last.headers | has("content-length") | not'
}
