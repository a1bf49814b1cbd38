# shellcheck shell=sh
# Carries out one file operation in a cloud sandbox, as a job.  Paths are absolute.
# lib/remote/transfer.c is the other end, and reads the cause of a failure from the end of a line of
# stderr.
set -e
export LC_ALL=C PATH=/usr/local/bin:/usr/bin:/bin
unset TAR_OPTIONS
umask 022
draft=''
verb=$1 path=$2 detail=${3-} job=/tmp/.sbx-jobs/$SBX_JOB

is_directory() {
	[ -d "$path" ] && [ ! -L "$path" ]
}

refuse_directory() {
	! is_directory || { echo 'Is a directory' >&2 && exit 1; }
}

entries() {
	stat -L -- "$path" >/dev/null
	find -H "$path" -maxdepth "$1" -printf '%y %m %s %T@ %P\0%l\0'
}

# Sets above to this path or its nearest ancestor that exists.  The root is the empty string.
find_above() {
	above=$1
	until [ -e "$above/" ]; do above=${above%/*}; done
}

# unlock DIRECTORY [FIND-OPTION...]: makes our read-only directories there writable until we exit.
unlock() {
	trap lock_again EXIT
	find -H "$@" -xdev -type d -uid "$(id -u)" ! -perm -200 -exec chmod u+w {} \; -print0 \
		>>"$job/unlocked" 2>/dev/null || true
}

lock_again() {
	[ ! "$draft" ] || rm -f "$draft"
	xargs -0r chmod u-w <"$job/unlocked" 2>/dev/null || true
}

make_directory() {
	find_above "$1"
	[ -w "$above/" ] || unlock "$above/" -maxdepth 0
	mkdir -p "$1/"
}

case $verb in
put-file)
	refuse_directory
	make_directory "${path%/*}"
	time=${detail#"${detail%@*}"} detail=${detail%@*}
	if [ ! "$detail" ]; then
		detail=644
		[ ! -f "$path" ] || [ -L "$path" ] || detail=$(($(stat -c %a "$path") % 1000))
	fi
	draft=${path%/*}/.sbx-$SBX_JOB
	ln -s "$draft" "$job/litter"
	cat >"$draft"
	chmod "$detail" "$draft"
	[ ! "$time" ] || touch -d "$time" "$draft"
	mv -fT "$draft" "$path"
	;;
put-directory)
	if [ -d "$path" ]; then
		detail=''
		[ "$(id -u)" = 0 ] || unlock "$path"
	fi
	make_directory "$path"
	tar -x -p --warning=no-timestamp --warning=no-unknown-keyword \
		--no-same-owner --no-overwrite-dir --delay-directory-restore -f - -C "$path"
	[ ! "$detail" ] || chmod "$detail" "$path"
	;;
room)
	find_above "$path"
	echo "$(($(stat -f -c '%S * %b' "$above/"))) $(($(stat -f -c '%S * %f' "$above/")))"
	;;
list)
	entries "$detail"
	;;
get)
	entries 0
	[ ! -f "$path" ] || exec cat "$path"
	# Status 1 only means that a file changed meanwhile.
	[ ! -d "$path" ] || [ "$detail" = 0 ] ||
		tar -c --format=posix --sort=name --hard-dereference -f - -C "$path" . || [ $? = 1 ]
	;;
remove)
	stat -- "$path" >/dev/null
	[ "$detail" = 1 ] || refuse_directory
	rm -rf "$path" 2>/dev/null || { ! is_directory || chmod -R u+rwx "$path" || true; rm -rf "$path"; }
	;;
esac
