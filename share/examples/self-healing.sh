#!/bin/sh
# Test-driven self-healing: the model writes a pytest suite, then code, then repairs the code.
exec sbx-loop --file factorial.py --write-tests --attempts 20 "$@" \
	'Write factorial(n), which returns n! for a whole number n and raises ValueError if n is negative.'
