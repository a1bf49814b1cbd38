# Helpers for the tests of languages.
# shellcheck disable=SC2016 # Single quotes hold jq's variables.
load ../helpers/common

# needs PROGRAM...: skips the test unless a sandbox can be made, and the machine has these programs.
needs() {
	local program
	needs_sandbox
	for program; do
		command -v "$program" >/dev/null || lacking "$program"
	done
}

# program FILE TEXT: prints a record that holds this program.
program() {
	$JQ -cn --arg file "$1" --arg text "$2" '{$file, files: [{path: $file, $text}]}'
}

# structured IMPORTS CODE: prints a reply in JSON.
structured() {
	$JQ -cn --arg imports "$1" --arg code "$2" '{prefix: "So.", $imports, $code}'
}

# one_case INPUT ANSWER: makes the directory ./cases.
one_case() {
	mkdir -p cases && echo "$1" >cases/1.in && echo "$2" >cases/1.out
}
