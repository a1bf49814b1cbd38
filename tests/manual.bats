# The manual agrees with the tools.
load helpers/common

# The page's text, with each option spelled as it is typed.
page() { sed -E 's/\\-/-/g; s/Fl /-/g' "$TESTS/../man/$1"; }

@test "every tool has a page, which with those that it builds on names each of its options" {
	for tool in "$BUILD"/bin/*; do
		name=${tool##*/}
		text=$(page "$name.1" && page sbx.7)
		[[ $name != sbx-exec && $name != sbx-loop ]] || text+=$(page sbx-create.1)
		[[ $name != llm-judge && $name != sbx-loop ]] || text+=$(page llm-gen.1)
		[[ $name != sbx-loop ]] || text+=$(page doc-crawl.1 && page doc-pick.1)
		for option in $("$tool" --help | grep -oE -e '--[a-z][a-z-]+'); do
			echo "$name $option"
			grep -qE -e "$option( |\$)" <<<"$text"
		done
	done
}

@test "every error code is documented" {
	codes=$(cd "$TESTS/.." && cat cmd/* lib/*.c lib/*/*.c lib/*/*/*.c share/*/*.sh | tr -s '\n\t ' ' ' |
		grep -oP '((fail|error_set)\( ?&?\w+, "|code = "|\bdie )\K[a-z]+_[a-z_]+' | sort -u)
	[[ $codes == *sandbox_not_found* ]]
	for code in $codes; do
		[[ $code != transfer_broken && $code != timed_out ]] || continue # these never reach a record
		echo "$code"
		grep -qw "$code" "$TESTS/../man/sbx-record.5"
	done
}

example() { sed -n "/^\.Ss $1/,/^\.Ed/p" "$TESTS/../man/sbx.7" | sed '1,/^\.Bd/d; $d'; }

@test "the three workflows of sbx(7) work by hand" {
	needs_sandbox
	mkdir docs && echo 'To use it, call it.' >docs/a.md && echo 1,2 >sales.csv
	model "$(fenced 'print(1)')" "$FINISH" "$(fenced $'from factorial import *\ndef test_a(): assert factorial(3) == 6')" \
		"$(fenced 'from math import factorial')" "$(fenced 'open("plot.png", "w").write(open("sales.csv").read())')"
	expect 0 bash -e -o pipefail -c "$(example 'Three workflows')"
	all_hold 'map(.verdict.decision) == ["finish", "finish", null]'
	[[ $(prompt 1) == *"call it"* && $(prompt 5) == *"sales.csv (4 bytes)"* && $(<out/plot.png) == 1,2 ]]
}

@test "the retry loop, the named sandbox and the Makefile of sbx(7) work" {
	needs_sandbox
	model "$(fenced 'exit(1)')" "$(fenced 'print(541)')" "$FINISH" "$(fenced 'print(1)')" "$FINISH"
	sh -c "$(example 'A retry')"
	jq -en 'input | .attempt == 2 and .verdict.decision == "finish"' <record.json
	[[ $(sh -ec "$(example 'A sandbox by name')") == *$'\n1\n2\n3\n'* ]]
	example 'From a Makefile' >Makefile
	echo 'print one' >one.task && echo 'print("done")' >report.py
	MAKEFLAGS='' make one.json report.txt
	[[ $(jq -r .result.stdout one.json) == 1 && $(<report.txt) == "done" ]]
}

@test "the options of every example are accepted" {
	for script in "$TESTS"/../share/examples/*.sh; do
		expect 0 "$script" --dry-run
		holds '.messages | length == 2'
	done
	expect 0 "$TESTS/../share/examples/files-in-out.sh" --dry-run
	holds '.messages[1].content | contains("month,product,revenue")'
}
