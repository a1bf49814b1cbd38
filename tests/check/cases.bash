# What the suites about cases share.
# shellcheck disable=SC2016,SC2034 # Single quotes hold the variables of jq and of guests.  The suites read ours.

# add_case NAME INPUT ANSWER: writes NAME.in and NAME.out.  The texts may have backslash escapes.
add_case() {
	mkdir -p "${1%/*}" && printf %b "$2" >"$1.in" && printf %b "$3" >"$1.out"
}

# program FILE CODE [EXEC-AS-JSON]: prints a record with this program.
program() {
	$JQ -cn --arg file "$1" --arg text "$2" --argjson exec "${3:-null}" \
		'{$file, files: [{path: $file, $text}]} + if $exec then {$exec} else {} end'
}

# judge STATUS SHELL-CODE OPTION...: checks a shell program on the cases in ./c.
judge() {
	expect "$1" sbx-check --cases c "${@:3}" < <(program m.sh "$2")
}

# statuses WORD...: checks the status of every case.
statuses() {
	holds --arg words "$*" '[.result.cases[].status] | join(" ") == $words'
}

# explains TEXT: checks that the verdict's explanation has this text.
explains() {
	holds --arg text "$1" '.verdict.explanation | contains($text)'
}

# Prints "clean" unless an earlier case has left a trace, and then leaves the one that its input names.
TRACES='read -r line
[ "$(cat data)" = kept ] && [ ! -x data ] && [ ! -e new ] && [ ! -e ~/.cache/new ] && [ ! -e /tmp/new ] &&
	[ ! -e /dev/shm/new ] && ! grep -qsx sleeper /proc/*/comm && echo clean
eval "$line"'

# add_traces LINE...: adds a case for each line, and one that looks after the last.
add_traces() {
	local line number=0
	echo kept >data
	for line in "$@" :; do add_case c/$((++number)) "$line\n" clean; done
}
LEAVE_PROCESS='(printf sleeper >/proc/self/comm; while sleep 1; do :; done) & until grep -qx sleeper /proc/$!/comm; do :; done'
