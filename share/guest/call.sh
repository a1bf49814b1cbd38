# shellcheck shell=sh disable=SC2094 # a variable is named after its file
# Makes one short call about a job, which is a command that supervise.sh runs in a cloud sandbox.
# lib/remote/job.c is the other end.  Every call except `start` is safe to repeat.
#
#     ID forget | ID encode PIECE | ID start|find|poll|cancel SETTINGS [PROGRAM INPUT]
#
# The answer is "sbx-job STATE CODE INPUT-PIECES LAST-PIECE SIZE LAST-PIECE SIZE", and then a part of
# each stream in base64, each followed by a colon.  "sbx-cpu USER SYSTEM" may come before it.
# This text is sent with every call, so keep it short.
exported=$(export -p)
PATH=/usr/local/bin:/usr/bin:/bin
id=$1 verb=$2 job=/tmp/.sbx-jobs/$1 uploads=/tmp/.sbx-${1%-*}
started=/dev/shm/.sbx-jobs # A second record of starts, in case a command empties /tmp.
shift 2

# Only one mkdir can succeed, so a start that arrives after its `find` does nothing.
claim() {
	[ -d "${job%/*}" ] || mkdir -p "${job%/*}"
	mkdir "$job" 2>/dev/null
}

# Answers with this state and no output.
answer() {
	echo "sbx-job $1 0 0 aaaaaa 0 aaaaaa 0 ::"
	exit
}

start() {
	for tool in setsid base64 split mkfifo; do
		command -v $tool >/dev/null || answer unfit
	done
	claim && cd "$job" || exit
	echo "$id" 2>/dev/null >>$started
	{ printf '%s\n' "$exported" >exported && echo "$fed $closed" >fed; } || answer full
	if [ "$1" ]; then echo "$1"; else cat "$uploads.program" && rm -f "$uploads.program"; fi | base64 -d >program || answer full
	if [ "$2" ]; then echo "$2" | base64 -d; fi >input || answer full
	# The second setsid must fork, which detaches the job.  With &, it would ignore SIGINT.
	setsid setsid /bin/sh program "$id" </dev/null >/dev/null 2>&1
}

# Sets now, in hundredths of a second.
clock() {
	read -r now _ </proc/uptime
	now=$((${now%.*} * 100 + 1${now#*.} - 100))
}

# Sets last and size to the name and the size of the stream's newest piece.
measure() {
	last=aaaaaa size=0
	for piece in "$1".*; do
		[ ! -e "$piece" ] || last=${piece#*.}
	done
	[ ! -s "$1.$last" ] || size=$(wc -c <"$1.$last")
}

has_output() {
	measure "$1"
	[ -e "$1.$2" ] && { [ "$last" != "$2" ] || [ "$size" -gt "$3" ]; }
}

# Sets ending to the state and code, and waiting to the number of input pieces not yet taken.
look() {
	waiting=0 ending='running 0' alive=true
	for piece in "$uploads".[0-9]*; do
		[ ! -e "$piece" ] || waiting=$((waiting + 1))
	done
	# Check the supervisor first, because it writes the marker just before it exits.
	if read -r supervisor <supervisor && ! kill -0 "$supervisor"; then alive=false; fi
	for marker in ended.*; do
		marker=${marker#ended.}
		[ "$marker" = '*' ] || ending="${marker%.*} ${marker#*.}"
	done
	$alive || [ "$ending" != 'running 0' ] || ending='signaled 137'
	[ -d "$job" ] || answer erased
}

await() {
	clock
	since=$now
	while look && [ "$ending" = 'running 0' ] && clock && [ $((now - since)) -lt "$max_wait" ]; do
		[ "$has_input" = 0 ] || [ $waiting -ge 4 ] || return
		if [ $((now - since)) -lt 20 ]; then
			sleep 0.005
		elif [ "$follow" = 1 ] && { has_output 1 "$piece1" "$at1" || has_output 2 "$piece2" "$at2"; }; then
			return
		else
			sleep 0.05
		fi
	done
}

# send STREAM PIECE OFFSET BYTES
send() {
	if [ -s "$1.$2" ] && [ "$4" -gt 0 ]; then
		tail -c "+$(($3 + 1))" "$1.$2" | head -c "$4" | base64
	fi
	echo :
}

# drop STREAM PIECE: removes the pieces before PIECE, except the last, which measure needs.
drop() {
	previous=''
	for piece in "$1".*; do
		# shellcheck disable=SC3012 # every shell has it
		[ "$piece" \< "$1.$2" ] || break
		[ ! "$previous" ] || rm -f "$previous"
		previous=$piece
	done
	return 0
}

case $verb in
forget)
	rm -rf "$(readlink "$job/litter")" "$job" "$uploads".*
	exit
	;;
encode)
	rm -f "$job"/text.*
	base64 <"$job/$1" >"$job/text.$$" && mv "$job/text.$$" "$job/text.$1" && answer encoded
	exit
	;;
esac
read -r max_wait follow has_input fed closed piece1 at1 room1 piece2 at2 room2 <<END
$1
END
case $verb in
start) start "$2" "$3" ;;
find | cancel) grep -qsx "$id" $started || ! claim || : >"$job/ended.absent.0" ;;
esac
exec 2>/dev/null
cd "$job" || answer erased
true >seen
[ "$verb" != cancel ] || true >cancel
[ "$verb" = start ] || echo "$fed $closed" >fed
[ "$follow" = 0 ] || { drop 1 "$piece1" && drop 2 "$piece2"; }
await
! { read -r _ && read -r cpu; } <cpu || echo "sbx-cpu $cpu"
measure 1
printf 'sbx-job %s %s %s %s ' "$ending" "$waiting" "$last" "$size"
measure 2
echo "$last $size"
send 1 "$piece1" "$at1" "$room1"
send 2 "$piece2" "$at2" "$room2"
