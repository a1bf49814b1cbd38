# A small repository with one bug, and replies for it.
# shellcheck disable=SC2034 # The suites read these variables.
# shellcheck disable=SC2016 # Single quotes hold Markdown's backticks.

CHECK='python3 -m unittest -q tests.test_dates'

make_repository() {
	mkdir -p cal tests && touch {cal,tests}/__init__.py
	printf 'def is_leap(year):\n    return year %% 4 == 1\n' >cal/dates.py
	printf 'def greet():\n    return "hello"\n' >cal/words.py
	printf '%s\n' 'import unittest' 'from cal.dates import is_leap' 'class T(unittest.TestCase):' \
		'    def test_leap(self):' '        self.assertTrue(is_leap(2024))' >tests/test_dates.py
	git init -q . && git add -A
}

# block PATH OLD NEW: prints a reply with one search-and-replace block.
block() {
	printf 'My change.\n\n%s\n```\n<<<<<<< SEARCH\n%s=======\n%s\n>>>>>>> REPLACE\n```\n' "$1" "${2:+$2$'\n'}" "$3"
}

# leap FROM TO: prints a reply that changes the remainder in is_leap.
leap() {
	block cal/dates.py "    return year % 4 == $1" "    return year % 4 == $2"
}
