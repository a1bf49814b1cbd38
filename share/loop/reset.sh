# shellcheck shell=sh
# Runs inside the sandbox, so that no attempt passes on what an earlier one left.  Only caches stay.
#
# Prints a time and how many files there are.  Given that time again, it first ends every process and
# removes all that has changed since.  A different count then means that the start cannot be restored.
set -e
PATH=/usr/bin:/bin

own_files() {
	find . "$HOME" /tmp /var/tmp /dev/shm -xdev -mindepth 1 ! -path "$HOME/.cache" \
		! -path "$HOME/.cache/*" ! -path "$HOME/.npm" ! -path "$HOME/.npm/*" "$@"
}

if [ $# -gt 0 ]; then
	kill -9 -1 || true
	own_files -newerct "@$1" \( ! -type d -o -empty \) -delete
fi
files=$(own_files -printf .)
echo "${1:-$(date +%s.%N)} ${#files}"
