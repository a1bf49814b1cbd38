# shellcheck shell=sh
# Runs inside the sandbox before a retry, so that no attempt passes on what an earlier one left.
# $1 is the workdir, and stdin names what it held at the start.  The home folder keeps its caches.
PATH=/usr/bin:/bin
workdir=$1
kill -9 -1

set --
while IFS= read -r name; do
	[ ! -e "$workdir/$name" ] || set -- "$@" ! -samefile "$workdir/$name"
done

chmod u+rwx "$workdir" /tmp /var/tmp /dev/shm
find "$workdir" /tmp /var/tmp /dev/shm -mindepth 1 -maxdepth 1 "$@" \
	-exec sh -c 'rm -rf "$@" || { chmod -R u+rwx "$@"; rm -rf "$@"; }' sh {} +
