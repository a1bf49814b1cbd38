# shellcheck shell=sh disable=SC2154,SC2094 # variables come from lib/remote/guest.c, or are named after a file
# Runs one command in a cloud sandbox, detached from the call that started it.  lib/remote/guest.c puts
# these settings before this text:
#
#     id               the job's id
#     limit            the timeout, in hundredths of a second
#     piece            the size of a piece, in bytes
#     kept             how many pieces to keep at each end of a stream; 0 if the client reads them all
#     unwrap           the command that decodes a piece of input
#     stored_env       a file with the sandbox's variables, or nothing
#     workdir, cwd     the workspace, and the directory in which the command starts
#     set_default_env  a function that exports the default variables
#     "$@"             the arguments for env(1)
#
# It works in the job's directory.  Stream N becomes the files N.aaaaaa, N.aaaaab and so on, and the file
# ended.STATE.CODE marks the end.  The streams go through pipes, because `>/dev/stderr` would truncate
# a file.
job=$PWD
echo $$ >supervisor

clock() {
	read -r now _ </proc/uptime
	now=$((${now%.*} * 100 + 1${now#*.} - 100))
}

# Renames an upload, so that a repeated request cannot overwrite it, and waits until it has the size
# that ends its name.
take_piece() {
	mv -f "$1" piece || return
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		[ "$(wc -c <piece)" != "${1##*.}" ] || return 0
		sleep 0.3
	done
	return 1
}

feed() {
	cat input || return
	next=0
	while [ -d "$job" ]; do
		read -r fed closed <fed || fed=0 closed=0
		if [ $next -lt "$fed" ]; then
			if ! take_piece "/tmp/.sbx-${id%-*}.$next".*; then
				# Keep the pipe open until the kill, or the command would see a normal end of input.
				true >lost && true >cancel && exec sleep 60
			fi
			$unwrap <piece || return
			next=$((next + 1))
		elif [ "$closed" = 1 ]; then
			return
		else
			sleep 0.02
		fi
	done
}

# Keeps endless output from filling the disk.  It removes the middle of the stream or, if the client
# reads all of it, pauses the stream until the client catches up.
trim() {
	splitter=$2
	set -- "$1".*
	if [ "$kept" = 0 ]; then
		if [ $# -gt 16 ]; then kill -STOP "$splitter"; else kill -CONT "$splitter"; fi
	elif [ $# -gt $((2 * kept)) ]; then
		shift "$kept"
		printf '%s\n' "$@" | head -n $(($# - kept)) | xargs rm -f
	fi
}

# Kills the command's process group, and the processes that left it but still have its SBX_JOB.
kill_command() {
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		! read -r leader <leader || kill -9 "-$leader" || [ -e over ] || kill -9 "$leader"
		found=$(grep -ls "SBX_JOB=$id" /proc/[0-9]*/environ | cut -d/ -f3)
		[ "$found" ] || [ ! -e over ] || return 0
		# Stop them all first, so that none can react to another's death.
		# shellcheck disable=SC2086 # a list of numbers
		for signal in STOP KILL; do kill -s $signal $found; done
		sleep 0.02
	done
}

watch() {
	clock
	deadline=$((now + limit))
	until sleep 0.1 && clock && [ $now -ge $deadline ] || [ -e cancel ] || [ ! -d "$job" ]; do
		trim 1 "$out"
		trim 2 "$err"
	done
	true >killed
	kill_command
}

# Waits for the rest of a stream.  A background process may hold the pipe open for ever, so the
# stream counts as complete once split has been idle for a while, or has passed on more than a pipe
# holds.
drain() {
	kill -CONT "$2"
	idle=0 moved=0 newest=''
	while read -r _ _ state _ <"/proc/$2/stat" && [ "$state" != Z ]; do
		[ "$state" != S ] || idle=$((idle + 1))
		for name in "$1".*; do :; done
		[ "$name" = "$newest" ] || newest=$name moved=$((moved + 1))
		if [ $idle -gt 15 ] || [ $moved -gt 3 ]; then
			kill -9 "$2"
			cat <&3 >/dev/null &
			return 0
		fi
		sleep 0.003
	done
	wait "$2"
}

enter() {
	[ -d "$workdir" ] || mkdir "$workdir" 2>/dev/null ||
		sudo -n install -d -o "$(id -u)" -g "$(id -g)" "$workdir" || return
	cd "$cwd" 2>/dev/null || { printf "sbx: cannot enter '%s'\n" "$cwd" >&2 && return 1; }
}

# Starts the command.  It restores the sandbox's variables first, since ours may have replaced them.
become_command() {
	read -r leader _ </proc/self/stat
	echo "$leader" >leader
	enter || exit 126
	# shellcheck source=/dev/null
	[ ! -e "$stored_env" ] || . "$stored_env"
	set -- "$(command -v setsid)" "$(command -v env)" "SBX_JOB=$id" "$@"
	# shellcheck source=/dev/null
	. "$job/exported"
	PWD=$(pwd) && export PWD
	set_default_env
	exec "$@"
}

mkfifo in out err
split -b "$piece" -a 6 - 1. <out &
out=$!
split -b "$piece" -a 6 - 2. <err &
err=$!
watch &
watcher=$!
read -r fed closed <fed
source=input
if [ "$fed $closed" != '0 1' ]; then
	feed >in &
	feeder=$! source=in
fi
exec 4>out 5>err 6<out 7<err
# The shell prints a message if a signal killed its child, which tells that apart from `exit 137`.
{
	(become_command "$@") <$source >&4 2>&5 4>&- 5>&- 6<&- 7<&-
	code=$?
} 2>said
exec 4>&- 5>&-
true >over
[ -e killed ] || times >cpu
state=exited
[ $code -le 128 ] || { [ ! -s said ] && [ $code != 130 ] && [ $code != 141 ]; } || state=signaled
if [ -e killed ]; then
	wait $watcher
	state=timeout code=124
else
	kill -9 $watcher
fi
[ $source = input ] || kill -9 "$feeder"
ending=$state.$code
[ ! -e lost ] || ending=lost.0
drain 1 $out 3<&6 6<&- 7<&- || ending=full.0
drain 2 $err 3<&7 6<&- 7<&- || ending=full.0
rm -f program exported input piece
true >"ended.$ending"
# The client does not remove small jobs, to save a request.  Remove those that are an hour old.
cd .. && find . -mindepth 2 -maxdepth 2 -name seen -mmin +60 | while read -r old; do
	set -- "${old%/*}"/ended.*
	[ ! -e "$1" ] || rm -rf "${old%/*}"
done
