#!/bin/bash
# usage: swe-solve.sh CLONES [SBX-LOOP-OPTION...]
# Solves the one record of swe-tasks.jq on stdin, in a temporary copy of its commit.  sbx-each runs it for
# a whole file.  CLONES has a git clone for each repository, named OWNER__NAME.
set -u

TOOL=swe-solve.sh
# shellcheck source=share/shell/common.sh
. "${BASH_SOURCE[0]%/*}/../shell/common.sh"

copy=''
clean_up() {
	stop_jobs
	rm -rf "$copy"
}

on_exit clean_up
copy=$(mktemp -d -t swe.XXXXXXXX) || die io_error "cannot make a temporary directory; set TMPDIR"
cat >"$copy/record"
read -r name commit < <(jq -r '"\(.repo | strings | sub("/"; "__")) \(.base_commit)"' "$copy/record")
[[ $name =~ ^[A-Za-z0-9_][A-Za-z0-9_.-]*$ && $commit =~ ^[0-9a-f]{7,64}$ ]] ||
	die invalid_record "the record needs a 'repo' such as OWNER/NAME, and a commit's hash as 'base_commit'"

# A new clone has none of the old one's hooks or settings.
{ git clone -q --shared --no-checkout -- "${1-}/$name" "$copy/tree" && git -C "$copy/tree" checkout -q --detach "$commit"; } ||
	die file_not_found "cannot get the commit $commit from the clone '${1-}/$name'"
interruptibly sbx-loop --quiet --repo "$copy/tree" "${@:2}" <"$copy/record"
