#!/bin/bash
# usage: skip-exceptions.sh LIST DIRECTORY
# Makes each test in LIST skip itself, in a copy of the released source.  Fails if one does not exist.
set -eu

while IFS= read -r entry || [[ $entry ]]; do
	[[ $entry && $entry != '#'* ]] || continue
	file=$2/${entry%%: *}
	if ! found=$(grep -snxF -m 1 "@test \"${entry#*: }\" {" "$file"); then
		echo "$1 lists a test that the release does not have: $entry" >&2
		exit 1
	fi
	sed -i "${found%%:*}a skip 'see tests/compat/exceptions.txt'" "$file"
done <"$1"
