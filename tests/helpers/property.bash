# Runs the function of the suite's properties.py that has the test's name.  SBX_TEST_SEED sets another seed.
property() {
	python3 -I -S -B "$BATS_TEST_DIRNAME/properties.py" "${BATS_TEST_DESCRIPTION// /_}" "${SBX_TEST_SEED:-1}"
}

# Does the same without the leak check, because libjq 1.6 itself leaks a value on some syntax errors.
property_of_garbage() {
	ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 property
}
