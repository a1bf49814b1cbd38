# shellcheck shell=bash
# usage: suggest.sh PATH-OF-TOOL WORD...
# Says what the last word may become, going by the tool's --help.  Serves both bash and zsh.
#
# The first line is `files`, `directories`, `commands` or `words`.  Each further line is a word, perhaps
# with a tab and a description.  For --name=value, only the value is completed.
set -u

tool=$1 bin=${1%/*} current=${*: -1}
help=$("$tool" --help </dev/null) || exit
usage=${help%%$'\n'*}
declare -A value_of=() about=() given=()
options=() awaiting='' operands=0 takes_options=true

# read_table HELP: learns from the lines like "  -s, --sandbox ID    the sandbox", and sets listed.
# A description never starts with a dash, so a line that only lists options is no row.
read_table() {
	local line option row='^ {2,6}((-[[:alnum:]]), )?(--?[[:alnum:]-]+)( ([^ ]+))? +([^ -].*)'
	listed=()
	while IFS= read -r line; do
		[[ $line =~ $row ]] || continue
		for option in ${BASH_REMATCH[2]} "${BASH_REMATCH[3]}"; do
			listed+=("$option")
			[[ ${about[$option]-} ]] || value_of[$option]=${BASH_REMATCH[5]} about[$option]=${BASH_REMATCH[6]}
		done
	done <<<"$1"
}

# A driver only names the options that it passes on, in a paragraph like "From sbx-create: -b --ttl".
read_options() {
	local word
	local -a borrowed
	read_table "$help"
	options=("${listed[@]}")
	read -rd '' -a borrowed < <(sed -n '/^From /,/^$/ { s/[:,]//g; p }' <<<"$help")
	for word in "${borrowed[@]}"; do
		if [[ $word == -* ]]; then
			options+=("$word")
		elif [[ $word =~ ^(sbx|llm|doc)- ]]; then
			read_table "$("$bin/$word" --help </dev/null)"
		fi
	done
}

read_words() {
	local word
	for word; do
		if [[ $awaiting ]]; then
			given[$awaiting]=$word awaiting=''
		elif ! $takes_options || [[ $word != -?* ]]; then
			operands=$((operands + 1))
			[[ $usage != *COMMAND* ]] || takes_options=false
		elif [[ $word == -- ]]; then
			takes_options=false
		elif [[ $word == --*=* ]]; then
			given[${word%%=*}]=${word#*=}
		elif [[ ${value_of[$word]-} ]]; then
			awaiting=$word
		fi
	done
}

# Lists only local sandboxes, since a key press should not call a cloud.  A bare name means the chosen
# backend.
sandboxes() {
	local backend=${given[-b]-${given[--backend]-${SBX_BACKEND:-local}}} filter=.sandbox.id
	[[ $backend != local || $current == *local:* ]] || filter+=' | ltrimstr("local:")'
	SBX_PATIENCE=1 "$bin/sbx-list" -b local --jq "$filter"
}

# Reads the backends' names from the end of the error message for an unknown one.
backends() {
	"$bin/sbx-list" -b '?' 2>&1 >/dev/null | sed 's/.*: //; s/, /\n/g'
}

# The languages' names come from such a message too.
languages() {
	"$bin/llm-gen" --dry-run --language '?' task 2>&1 >/dev/null | sed 's/.*; use //; s/, or add .*//; s/, /\n/g'
}

suggest_value() {
	local choices='([a-z]+, )+[a-z]+ or [a-z]+'
	case $1,${value_of[$1]-} in
	*,DIR) echo directories ;;
	*,*FILE* | *,*PATH* | *,IMAGE | *,MODEL) echo files ;;
	*,ID) echo words && sandboxes ;;
	-b,* | --backend,*) echo words && backends ;;
	--language,* | --toolchain,*) echo words && languages ;;
	*,[[:lower:]]*'|'*) echo words && tr '|' '\n' <<<"${value_of[$1]}" ;;
	*)
		echo words
		[[ ! ${about[$1]-} =~ $choices ]] || tr -s ', ' '\n' <<<"${BASH_REMATCH[0]/ or / }"
		;;
	esac
}

suggest_options() {
	local option
	echo words
	for option in "${options[@]}"; do
		printf '%s\t%s\n' "$option" "${about[$option]-}"
	done
}

read_options
read_words "${@:2:$#-2}"
if [[ $awaiting ]]; then
	suggest_value "$awaiting"
elif $takes_options && [[ $current == --*=* ]]; then
	suggest_value "${current%%=*}"
elif $takes_options && [[ $current == -* || $usage == *'[OPTION...]' ]]; then
	suggest_options
elif [[ $usage == *COMMAND* ]] && ((operands == 0)); then
	echo commands
elif [[ $usage == *PORT... || $usage == *CODE* ]]; then
	echo words
else
	echo files
fi
