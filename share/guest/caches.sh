# shellcheck shell=sh
# usage: caches.sh TIME
# Prints a tar archive of what has been written in caches since TIME, or nothing if there is too
# little or too much.  A cache is ~/.cache, ~/.npm, or a directory with a CACHEDIR.TAG, as Cargo's are.
#
# Every file is dated 1970.  A tool that goes by times therefore rebuilds all that comes from the
# project's own files, even if it does not know every file that an output depends on.
#
# It needs GNU find and tar.
export PATH=/usr/bin:/bin LC_ALL=C
unset TAR_OPTIONS
since=$1

# A virtual environment has the tag too, as may tox's directory of them, but can hold a copy of the project.
# shellcheck disable=SC2016 # The inner shell expands these.
list_caches() {
	for cache in "$HOME/.cache" "$HOME/.npm"; do
		[ ! -d "$cache" ] || printf '%s\0' "$cache"
	done
	find "$PWD" "$HOME" -mindepth 2 -maxdepth 3 -name CACHEDIR.TAG ! -path '*/.pytest_cache/*' -exec sh -c \
		'for tag; do [ "$(find "${tag%/*}" -maxdepth 2 -name pyvenv.cfg)" ] || printf "%s\0" "${tag%/*}"; done' sh {} +
}

# pytest notes the last failures in v/cache, wherever its cache is, and with --lf would run only those.
# shellcheck disable=SC2016 # The inner shell expands these.
list_files() {
	list_caches | xargs -0r sh -c \
		'find "$@" -xdev -path "*/v/cache" -prune -o -type f,d,l -newerct "@$0" -printf "%k %p\0"' "$since"
}

list=$(mktemp) || exit
trap 'rm -f "$list"' EXIT
list_files >"$list" && [ -s "$list" ] || exit

# The caches must leave room for an attempt.  From a cloud, where SBX_JOB is set, they travel far.
most=$(($(stat -f -c '%a * %S / 1024' .)))
[ ! "${SBX_JOB-}" ] || most=$((most < 131072 ? most : 131072))
sort -zuk 2 -o "$list" "$list"
[ "$(cut -zd ' ' -f 1 "$list" | tr '\0' '\n' | awk '{ sum += $1 } END { printf "%d", sum }')" -le "$most" ] || exit
cut -zd ' ' -f 2- "$list" | tar -cSPf - --no-recursion --null -T - --mtime=@1
