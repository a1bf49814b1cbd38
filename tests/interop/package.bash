# Installs the Python package of share/deepagents with pip, for the suites that test it.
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
	unset "${!LANGSMITH_@}" "${!LANGCHAIN_@}" "${!ANTHROPIC_@}" "${!INSPECT_@}" "${!XDG_@}" PYTEST_ADDOPTS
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

# tool_call NAME ARGUMENTS: a reply for `model`.
tool_call() {
	http 200 "$(jq -cn --arg name "$1" --arg arguments "$2" '{model: "m", choices: [{index: 0,
		finish_reason: "tool_calls", message:
		{role: "assistant", tool_calls: [{id: $name, type: "function", function: {$name, $arguments}}]}}]}')" \
		'{"Content-Type": "application/json"}'
}
