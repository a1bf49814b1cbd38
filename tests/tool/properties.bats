# Seeded properties of the parsers and encoders.  SBX_TEST_SEED tries another seed.
load ../helpers/common

property() { python3 -B "$TESTS/properties/check.py" "${BATS_TEST_DESCRIPTION// /_}" "${SBX_TEST_SEED:-1}"; }

# libjq 1.6 itself leaks a value on some syntax errors.
property_of_garbage() { ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 property; }

@test "records survive any spelling" {
	property
}

@test "surrogates are joined or replaced however they are read" {
	property
}

@test "damaged input ends in an error record" {
	property_of_garbage
}

@test "a refused record keeps its handle and spares the next" {
	property_of_garbage
}

@test "fields of any type are handled" {
	property
}

@test "files come back exactly" {
	new_box
	property
}

@test "output is kept exactly or at both ends" {
	new_box
	property
}

@test "durations and sizes mean what they say" {
	new_box
	property
}

@test "a stream gives the code however it is cut" {
	property
}

@test "any reply gives a program or an error" {
	property_of_garbage
}

@test "a program is read whole whatever its strings hold" {
	property
}

@test "no verdict is finish beside a retry" {
	property_of_garbage
}
