# shellcheck shell=bash
# Splits the options of sbx-loop and llm-local as the C tools split theirs.

# next_option WORD...: splits the first option, which may be --name VALUE, --name=VALUE or -xVALUE.
# It sets option, value and used, the number of words that the option has if it takes a value.
next_option() {
	option=$1 value=${2-} used=2 words_left=$#
	case $1 in
	--*=*) option=${1%%=*} value=${1#*=} used=1 ;;
	-[!-]?*) option=${1:0:2} value=${1:2} used=1 ;;
	esac
}

needs_value() {
	((used <= words_left)) || die usage "$option needs a value; see --help"
}

is_flag() {
	((used == 2)) || die usage "$option takes no value"
	used=1
}
