# shellcheck shell=sh disable=SC2094 # a variable is named after its file
# One short call into a cloud sandbox, about the job that supervise.sh looks after there.
# lib/remote/job.c is the other end.  Any call but `start` can be repeated.
#
#     ID forget | ID encode PIECE | ID start|find|poll|cancel WISHES [PROGRAM INPUT]
#
# The answer is "sbx-job STATE CODE INPUT-PIECES LAST-PIECE SIZE LAST-PIECE SIZE", then some of each
# stream in base64, each followed by a colon.
exported=$(export -p)
PATH=/usr/local/bin:/usr/bin:/bin
id=$1 verb=$2 job=/tmp/.sbx-jobs/$1 uploads=/tmp/.sbx-${1%-*}
started=/dev/shm/.sbx-jobs # a second witness, for a command that empties /tmp
shift 2

# A directory can be made only once, so a start that comes after its `find` does nothing.
claim() {
	[ -d "${job%/*}" ] || mkdir -p "${job%/*}"
	mkdir "$job" 2>/dev/null
}

# An answer with no output.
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
	# The second setsid has to fork.  With & the command would ignore SIGINT.
	setsid setsid /bin/sh program "$id" </dev/null >/dev/null 2>&1
}

# In hundredths of a second.
clock() {
	read -r now _ </proc/uptime
	now=$((${now%.*} * 100 + 1${now#*.} - 100))
}

# Sets last and size, of the stream's newest piece.
measure() {
	last=aaaaaa size=0
	for piece in "$1".*; do
		[ ! -e "$piece" ] || last=${piece#*.}
	done
	[ ! -s "$1.$last" ] || size=$(wc -c <"$1.$last")
}

has_news() {
	measure "$1"
	[ -e "$1.$2" ] && { [ "$last" != "$2" ] || [ "$size" -gt "$3" ]; }
}

# Sets ending, and waiting: the pieces of input that the command has not taken.
look() {
	waiting=0 ending='running 0' alive=true
	for piece in "$uploads".[0-9]*; do
		[ ! -e "$piece" ] || waiting=$((waiting + 1))
	done
	# Before the marker, which a supervisor writes last.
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
	while look && [ "$ending" = 'running 0' ] && clock && [ $((now - since)) -lt "$patience" ]; do
		[ "$hungry" = 0 ] || [ $waiting -ge 4 ] || return
		if [ $((now - since)) -lt 20 ]; then
			sleep 0.005
		elif [ "$follow" = 1 ] && { has_news 1 "$piece1" "$at1" || has_news 2 "$piece2" "$at2"; }; then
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

# drop STREAM PIECE: whoever follows has no more need of the earlier pieces.  One stays, to be measured.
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
read -r patience follow hungry fed closed piece1 at1 room1 piece2 at2 room2 <<END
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
measure 1
printf 'sbx-job %s %s %s %s ' "$ending" "$waiting" "$last" "$size"
measure 2
echo "$last $size"
send 1 "$piece1" "$at1" "$room1"
send 2 "$piece2" "$at2" "$room2"
