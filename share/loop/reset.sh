# shellcheck shell=sh
# Runs inside the sandbox before a retry, so that no attempt passes on what an earlier one left.
# Stdin has the workdir, and then the names that it held at the start.  The home folder keeps its caches.
PATH=/usr/bin:/bin
IFS= read -r workdir || exit
kill -9 -1

while IFS= read -r name; do
	[ ! -e "$workdir/$name" ] || set -- "$@" ! -samefile "$workdir/$name"
done

chmod u+rwx "$workdir" /tmp /var/tmp /dev/shm
find "$workdir" /tmp /var/tmp /dev/shm -mindepth 1 -maxdepth 1 "$@" \
	-exec sh -c 'rm -rf "$@" || { chmod -R u+rwx "$@"; rm -rf "$@"; }' sh {} +
