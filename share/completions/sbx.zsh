#compdef @COMMANDS@
# Completion for zsh.  suggest.sh finds the candidates.

local tool=${${(Q)words[1]}/#\~/$HOME}
local -a answer described
tool=${tool:c:A}

answer=(${(f)"$(bash ${tool:h:h}/share/sbx/completions/suggest.sh $tool "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
compset -P 1 '--*='
case $answer[1] in
files) _files ;;
directories) _files -/ ;;
commands) _command_names -e ;;
words)
	described=(${${${answer[2,-1]//:/\\:}%$'\t'}/$'\t'/:})
	_describe word described
	;;
esac
