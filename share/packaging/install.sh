# shellcheck shell=sh
# usage: install.sh ROOT [BUILD]
# Removes what an earlier run wrote beneath ROOT.  Given BUILD, copies from there the files named on stdin.
set -eu
umask 022

root=$1
# The files and the directories that we made, as paths within ROOT.  A directory ends in a slash.
manifest=share/sbx/installed
# A shell that is not bash leaves the tilde in PREFIX=~/.local.
case $root in \~/*) root=$HOME/${root#??} ;; esac

# Reads the manifest backwards, so that a directory is removed after its contents.
remove() {
	LC_ALL=C sort -ru "$root/$manifest" | while IFS= read -r path; do
		case $path in
		*/) [ ! -d "$root/$path" ] || rmdir --ignore-fail-on-non-empty -- "$root/$path" ;;
		*) rm -f -- "$root/$path" ;;
		esac
	done
}

# with_new_directories: copies the paths on stdin, and adds the directories that they need and ROOT lacks.
with_new_directories() {
	while IFS= read -r path; do
		printf '%s\n' "$path"
		while [ "$path" != "${path%/*}" ] && path=${path%/*} && [ ! -d "$root/$path" ]; do
			printf '%s/\n' "$path"
		done
	done
}

# Writes the manifest first, so that an install that fails halfway can be removed too.
copy_from() {
	files=$(cat)
	paths=$(printf '%s\n' "$files" "$manifest" | with_new_directories | LC_ALL=C sort -u)
	mkdir -p -- "$root/${manifest%/*}"
	printf '%s\n' "$paths" >"$root/$manifest"
	printf '%s\n' "$files" | while IFS= read -r path; do
		[ -x "$1/$path" ] && mode=755 || mode=644
		install -D -m "$mode" -- "$1/$path" "$root/$path"
	done
}

if [ -e "$root/$manifest" ]; then
	remove
elif [ $# = 1 ]; then
	echo "'make install' has put nothing in '$root'" >&2
fi
[ $# = 1 ] || copy_from "$2"
