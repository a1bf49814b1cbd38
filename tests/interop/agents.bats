# The Deep Agents package, installed with pip.  Its tests are in agents/.
load ../helpers/common
load ../helpers/clouds

PACKAGE=$TESTS/../share/deepagents

setup_file() {
	[[ -x ${SBX_TEST_AGENTS_VENV-}/bin/python ]] || { echo "run this with 'make test-interop'" && return 1; }
	cp -r "$PACKAGE" "$BATS_FILE_TMPDIR/source"
	python -m pip -q install --no-index --no-build-isolation --no-cache-dir --prefix "$BATS_FILE_TMPDIR/prefix" \
		"$BATS_FILE_TMPDIR/source"
	PYTHONPATH=$(echo "$BATS_FILE_TMPDIR"/prefix/lib/*/site-packages)
	export PYTHONPATH PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
}

setup() {
	enter_scratch && needs_sandbox
	unset "${!LANGSMITH_@}" "${!LANGCHAIN_@}" "${!ANTHROPIC_@}" PYTEST_ADDOPTS
}

python() {
	"$SBX_TEST_AGENTS_VENV/bin/python" -B "$@"
}

# confined PORT ARG...: python ARG..., ended if it turns to any other address.
confined() {
	python -c 'import runpy, sys
runpy.run_path(sys.argv[1])["confine"](int(sys.argv[2]))
sys.argv = sys.argv[3:]
(runpy.run_path if sys.argv[0].endswith(".py") else runpy.run_module)(sys.argv[0], run_name="__main__")' \
		"$TESTS/interop/drive.py" "$@"
}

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

# tool_call NAME ARGUMENTS: a reply for `model`.
tool_call() {
	http 200 "$(jq -cn --arg name "$1" --arg arguments "$2" '{choices: [{finish_reason: "tool_calls", message:
		{role: "assistant", tool_calls: [{id: $name, type: "function", function: {$name, $arguments}}]}}]}')" \
		'{"Content-Type": "application/json"}'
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
