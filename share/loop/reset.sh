# shellcheck shell=sh
# Runs inside the sandbox, so that no attempt passes on what an earlier one left.  Only caches stay.
#
# Prints a time and how many files there are.  Given that time again, it first ends every process and
# removes all that has changed since.  A different count then means that the start cannot be restored.
set -e
PATH=/usr/bin:/bin

own_files() {
	find . "$HOME" /tmp /var/tmp /dev/shm -xdev -mindepth 1 ! -path "$HOME/.cache" \
		! -path "$HOME/.cache/*" ! -path "$HOME/.npm" ! -path "$HOME/.npm/*" \
		! -path '/tmp/.sbx-jobs*' ! -path /dev/shm/.sbx-jobs "$@"
}

# In a cloud, the vendor's own processes must live.  Ours have SBX_JOB.
end_processes() {
	[ "${SBX_JOB-}" ] || { kill -9 -1; return; }
	for _ in 1 2 3; do
		grep -ls SBX_JOB= /proc/[0-9]*/environ | xargs -r grep -Ls "SBX_JOB=$SBX_JOB" | cut -d/ -f3 | xargs -r sh -c 'kill -9 "$@"' sh
	done
}

if [ $# -gt 0 ]; then
	end_processes || true
	own_files -newerct "@$1" \( ! -type d -o -empty \) -delete
fi
files=$(own_files -printf .)
echo "${1:-$(date +%s.%N)} ${#files}"
