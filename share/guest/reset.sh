# shellcheck shell=sh
# Runs inside the sandbox, so that no attempt passes on what an earlier one left.  Only caches stay.
#
# Prints "START DIGEST".  START holds the time, the free space and the top directories' modes.  Given
# START again, it first ends every process and removes all that has changed since.  Another digest,
# or none, then means that the start cannot be restored.
#
# It needs GNU coreutils, find, grep and tar.  Of these, only tar can read extended attributes.
export PATH=/usr/bin:/bin LC_ALL=C
unset TAR_OPTIONS

# In a cloud, our commands keep their state in the sandbox; see share/guest/call.sh.
jobs=/nonexistent started=/nonexistent
[ ! "${SBX_JOB-}" ] || jobs=/tmp/.sbx-jobs started=/dev/shm/.sbx-jobs

# The second home is for a sandbox whose --env has moved HOME.
tops=''
for top in "$PWD" /home/user /tmp /var/tmp /dev/shm /dev/mqueue; do
	[ ! -d "$top" ] || [ "$top" = "$HOME" ] || tops="$tops $top"
done

# on_tops COMMAND...: runs it with the top directories as its last arguments.
on_tops() {
	# shellcheck disable=SC2086 # a list of plain paths
	"$@" "$HOME" $tops
}

walk() {
	# shellcheck disable=SC2086 # a list of plain paths
	find "$HOME" $tops -xdev "$@"
}

# A link in a cache's place is no cache, and goes like any other file.
walk_outside_caches() {
	walk ! -path "$HOME/.cache/*" ! -path "$HOME/.npm/*" \
		! \( -type d \( -path "$HOME/.cache" -o -path "$HOME/.npm" \) \) "$@"
}

# Ends the script with no output, also from within a pipeline.
give_up() {
	kill $$
}

# In a cloud, the vendor's own processes must live.  Ours have SBX_JOB.
end_processes() {
	[ "${SBX_JOB-}" ] || { kill -9 -1; return; }
	for _ in 1 2 3; do
		grep -ls SBX_JOB= /proc/[0-9]*/environ | xargs -r grep -Ls "SBX_JOB=$SBX_JOB" | cut -d/ -f3 | xargs -r sh -c 'kill -9 "$@"' sh
	done
}

# A directory that cannot be read must be opened at once, for the walk to enter it.
open_directories() {
	walk -type d -newerct "@$time" ! -perm -700 \
		\( -perm -500 -exec chmod u+w {} + -o -exec chmod u+rwx {} \; \)
}

# A job that never started keeps its marker, which stops a request that is still on its way.
remove_changes() {
	walk_outside_caches -mindepth 1 ! -path "$jobs/${SBX_JOB-}" ! -path "$jobs/${SBX_JOB-}/*" \
		! \( -path "$jobs/*-*/ended.absent.0" -empty \) \( -newerct "@$time" -o -path "$jobs/*-*" \) \
		\( \( ! -type d -o -empty \) -delete -o -type d -exec touch -c {} + \)
}

restore_tops() {
	on_tops touch -c
	[ "$(on_tops stat --printf '%a ')" != "$modes " ] || return 0
	# shellcheck disable=SC2086 # a list of numbers
	set -- $modes
	for top in "$HOME" $tops; do
		chmod "00$1" "$top"
		shift
	done
}

# A cache may gain files, but what a setup put there counts.  Empty files are locks.
list_files() {
	walk ! -type d ! -path "$jobs/*-*" ! -path "$started" \
		! \( \( -path "$HOME/.cache/*" -o -path "$HOME/.npm/*" \) \( -newerct "@$time" -o -empty \) \) \
		-printf '%p %i %C@\0' || give_up
}

# A directory's times change with its contents, so they are left out.
list_directories() {
	{ walk_outside_caches -type d ! -path "$jobs/*-*" -print0 || give_up; } | sort -z |
		tar -cPf - --no-recursion --null -T - --xattrs --numeric-owner --mtime=@0 \
			--pax-option=exthdr.name=x,exthdr.mtime=0,delete=atime,delete=ctime || give_up
	on_tops lsattr -d 2>/dev/null
}

list_system_v_objects() {
	for kind in shm msg sem; do
		[ ! -e /proc/sysvipc/$kind ] || while read -r key id _; do echo "$key $id"; done </proc/sysvipc/$kind
	done
}

# A closed connection holds its port for a minute, and the next attempt's server could not have it.
# A network with no route is ours alone.  Port 0C38 is the proxy's.
list_connections() {
	[ "${SBX_JOB-}" ] || { read -r _ && read -r _; } </proc/net/route ||
		grep -hsv ':0C38 ' /proc/net/tcp /proc/net/tcp6
}

# In a cloud an attempt may be root, and install or write anywhere.  Services write in /var and /run.
find_system_change() {
	grep -q '^[^ ]* / [^ ]* rw' /proc/mounts || return 0
	set --
	for top in "$HOME" $tops /var /run /dev /proc /sys; do
		set -- "$@" -path "$top" -prune -o
	done
	find / -xdev "$@" -newerct "@$time" -print -quit 2>/dev/null
}

# What the cleaning cannot undo shows in the digest, so its own failures do not matter.
if [ $# -gt 0 ]; then
	read -r time blocks inodes modes <<-END
		$1
	END
	[ "$modes" ] || exit
	{ end_processes; open_directories; remove_changes; restore_tops; } 2>/dev/null
	# The caches must leave room for the next attempt.
	stat -f -c '%a %d' "$HOME" | { read -r a d && [ $((a >= blocks / 2 && d >= inodes / 2)) = 1 ]; } || exit
	start=$1
else
	time=$(date +%s.%N) && start=$time$(stat -f -c ' %a %d' "$HOME")$(on_tops stat --printf ' %a') || exit
fi
digest=$({
	list_files | sort -z || give_up
	list_directories
	list_system_v_objects
	list_connections
	[ $# = 0 ] || find_system_change
} | sha256sum) && echo "$start ${digest%% *}"
