# shellcheck shell=sh
# Cleans a sandbox from inside, so that no attempt passes because of what an earlier one left.  Only
# caches are kept, and not even those if SBX_SPARE_CACHES is "no", as it is between cases.
#
# It prints "START DIGEST".  START holds the time, the free space and the modes of the top directories,
# which are those that an attempt can write in.  When it is given an earlier START, it first kills every
# process and removes all that has changed since.  If the digest then differs or is missing, the
# sandbox could not be restored.
#
# It needs GNU coreutils, find, grep and tar.  Of these, only tar can read extended attributes.
export PATH=/usr/bin:/bin LC_ALL=C
unset TAR_OPTIONS

# In a cloud, our commands keep their state in the sandbox; see share/guest/call.sh.
jobs=/nonexistent started=/nonexistent
[ ! "${SBX_JOB-}" ] || jobs=/tmp/.sbx-jobs started=/dev/shm/.sbx-jobs

caches=$HOME
[ "${SBX_SPARE_CACHES-}" != no ] || caches=/nonexistent

# /home/user is listed for a sandbox whose --env has changed HOME.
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

# A link in place of a cache is not a cache, and is removed like any other file.
walk_outside_caches() {
	walk ! -path "$caches/.cache/*" ! -path "$caches/.npm/*" \
		! \( -type d \( -path "$caches/.cache" -o -path "$caches/.npm" \) \) "$@"
}

# Ends the script with no output, also from within a pipeline.
give_up() {
	kill $$
}

# In a cloud, the vendor's processes must survive, so only those with SBX_JOB are killed.
end_processes() {
	[ "${SBX_JOB-}" ] || { kill -9 -1; return; }
	for _ in 1 2 3; do
		grep -ls SBX_JOB= /proc/[0-9]*/environ | xargs -r grep -Ls "SBX_JOB=$SBX_JOB" | cut -d/ -f3 | xargs -r sh -c 'kill -9 "$@"' sh
	done
}

# An unreadable directory needs its chmod at once, so that find can enter it.
open_directories() {
	walk -type d -newerct "@$time" ! -perm -700 \
		\( -perm -500 -exec chmod u+w {} + -o -exec chmod u+rwx {} \; \)
}

# A job that never started keeps its marker, which blocks a start request that arrives late.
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

# A cache may gain files, but those from the setup must not change.  Empty files there are locks.
list_files() {
	walk ! -type d ! -path "$jobs/*-*" ! -path "$started" \
		! \( \( -path "$caches/.cache/*" -o -path "$caches/.npm/*" \) \( -newerct "@$time" -o -empty \) \) \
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

# The counts take far less time to read than the lists, for which the kernel walks a large table.
has_no_connections() {
	grep -qsE '^TCP6?: inuse [1-9]| tw [1-9]' /proc/net/sockstat /proc/net/sockstat6
	[ $? = 1 ]
}

# A closed connection holds its port for a minute, so the next attempt's server could not bind it.
# Connections are listed only if the network has no route, because it is then ours alone.  Port 0C38
# is the proxy's.
list_connections() {
	[ "${SBX_JOB-}" ] || { read -r _ && read -r _; } </proc/net/route || has_no_connections ||
		grep -hsv ':0C38 ' /proc/net/tcp /proc/net/tcp6
}

# In a cloud, an attempt may be root and write anywhere.  /var and /run are skipped, because
# services write there.
find_system_change() {
	grep -q '^[^ ]* / [^ ]* rw' /proc/mounts || return 0
	set --
	for top in "$HOME" $tops /var /run /dev /proc /sys; do
		set -- "$@" -path "$top" -prune -o
	done
	find / -xdev "$@" -newerct "@$time" -print -quit 2>/dev/null
}

# Errors while cleaning are ignored, because whatever is left shows in the digest.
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
