# shellcheck shell=bash
# Completion for bash, with or without the bash-completion package.  suggest.sh finds the candidates.

_sbx() {
	local tool word value line=${COMP_LINE:0:COMP_POINT} words=('') answer=()
	COMPREPLY=()
	tool=$(type -P -- "${1/#\~/$HOME}") && tool=$(readlink -f -- "$tool") || return 0

	# Readline also splits words at = and :, so join the pieces that have no space between them.
	for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
		[[ $line != [[:space:]]* ]] || words+=('')
		line=${line#"${line%%[![:space:]]*}"}
		words[-1]+=${line:0:${#word}} line=${line:${#word}}
	done
	value=${words[-1]#--*=}

	mapfile -t answer < <(bash "${tool%/*/*}/share/sbx/completions/suggest.sh" "$tool" "${words[@]:1}" 2>/dev/null)
	case ${answer[0]-} in
	files) compopt -o default ;;
	directories) compopt -o dirnames ;;
	commands) compopt -o filenames && mapfile -t COMPREPLY < <(compgen -c -- "$2") ;;
	esac
	# Readline replaces only $2, the value's last piece.
	for word in "${answer[@]:1}"; do
		word=${word%%$'\t'*}
		[[ $word != "$value"* ]] || COMPREPLY+=("${word#"${value%"$2"}"}")
	done
}

complete -F _sbx @COMMANDS@
