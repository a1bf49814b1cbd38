# The Deep Agents backend.  Its tests are in agents/.
load package

# passes_on BACKEND COUNT: with COUNT tests of our own.  One process has all, since LangChain loads slowly.
passes_on() {
	local unfit=cloud
	[[ $1 == local ]] || { cloud "$1" && unfit=local; }
	SBX_BACKEND=$1 SBX_TEST_DOUBLE=${origin-} confined "${port:-0}" pytest -v -m "not $unfit" \
		"$TESTS/interop/agents" >report 3>&- || { cat report && return 1; }
	tail -n 1 report
	[[ $(grep -c '::TestStandard::.* PASSED' report) == 79 ]]
	[[ $(grep -c '::TestStandard::.* XFAIL' report) == 7 ]]
	tail -n 1 report | grep -qE "= $((79 + $2)) passed, [0-9]+ deselected, 7 xfailed(, [0-9]+ warnings?)? in "
	no_sandboxes
}

@test "the package installs with its types, and with the version of the tools" {
	[[ -f $PYTHONPATH/sbx_deepagents/py.typed ]]
	expect 0 python -c 'import importlib.metadata as m; print("sbx-exec", m.version("sbx-deepagents"))'
	[[ $output == "$(sbx-exec --version)" ]]
	diff -r "$PACKAGE" "$BATS_FILE_TMPDIR/source"
}

@test "the example prints the first ten Fibonacci numbers" {
	program='a, b = 0, 1\nfor _ in range(10):\n    print(a, end=\" \")\n    a, b = b, a + b\n'
	model "$(tool_call write_file "{\"file_path\": \"/workspace/fib.py\", \"content\": \"$program\"}")" \
		"$(tool_call execute '{"command": "python fib.py"}')" \
		"$(http 200 '{"choices": [{"message": {"role": "assistant", "content": "Done."}}]}')"
	expect 0 confined "$port" "$PACKAGE/example.py"
	[[ $output == *"0 1 1 2 3 5 8 13 21 34"*"Done." ]]
	requests 'length == 3 and (.[0].body.messages[0] | tostring | contains("files in /workspace."))
		and (.[2].body.messages[-1].content | startswith("0 1 1 2 3 5 8 13 21 34"))'
	no_sandboxes
}

@test "local: LangChain's suite passes, and ours" {
	passes_on local 53
}

@test "daytona: LangChain's suite passes, and ours" {
	passes_on daytona 30
}

@test "lightning: LangChain's suite passes, and ours" {
	passes_on lightning 30
}

@test "lizard: LangChain's suite passes, and ours" {
	passes_on lizard 30
}
