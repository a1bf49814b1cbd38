# The provider for Inspect AI.  Most of its tests are in inspect/.
load package

# example N: prints the Nth example of the page.
example() {
	awk -v n="$1" '/^\.Ed/ { inside = 0 } inside; /^\.Bd -literal/ { inside = ++count == n }' "$TESTS/../man/sbx-inspect.7"
}

inspect() {
	confined "${port:-0}" inspect_ai "$@"
}

# passes SUMMARY ARG...: runs pytest, whose last line must start with the summary.
passes() {
	confined 0 pytest -q --basetemp "$scratch/pytest" "${@:2}" >report 3>&- || { cat report && return 1; }
	tail -n 1 report | grep -E "^$1(, [0-9]+ warnings?)? in "
	no_sandboxes
}

# A task whose two samples run this command.
write_task() {
	cat >run.py <<-EOF
		from inspect_ai import Task, task
		from inspect_ai.dataset import Sample

		@task
		def run():
		    return Task([Sample("Go.", setup="$1") for _ in range(2)], solver=[], sandbox="sbx")
	EOF
}

@test "Inspect's own checks pass, but for those that need a second user" {
	passes '47 passed, 3 xfailed' "$TESTS/interop/inspect/test_standard.py"
}

@test "our own checks pass, and whole evaluations" {
	passes '28 passed' "$TESTS"/interop/inspect/test_{sandbox,evaluation}.py
}

@test "the page's task is solved, with the page's configuration" {
	mkdir -p site/simple/pandas && (cd site/simple/pandas && make_wheel pandas)
	serve files.py site
	export PIP_INDEX_URL=http://127.0.0.1:$port/simple
	example 1 >count.py
	example 4 | sed "s/^allow = .*/allow = ['127.0.0.1:$port']/" >sbx.toml
	model "$(tool_call python '{"code": "import os, pandas; print(pandas.WORD, os.environ[\"TZ\"])"}')" \
		"$(tool_call bash '{"command": "wc -l <numbers"}')" 42
	export FAKE_BASE_URL=$OPENAI_BASE_URL FAKE_API_KEY=$OPENAI_API_KEY INSPECT_DISPLAY=plain
	expect 0 eval "$(example 2 | sed 's|openai/|openai-api/fake/|')"
	tail -n 20 <<<"$output"
	[[ $output =~ accuracy\ +1\.0 ]]
	requests '[.[2].body.messages[] | select(.role == "tool").content] == ["installed UTC\n", "42\n"]'
	no_sandboxes
}

@test "the page's options need no LangChain" {
	expect 0 python -c "$(example 5)
import sys
print(sandbox.config.options, [name for name in sys.modules if name.startswith(('langchain', 'deepagents'))])"
	[[ $output == "{'memory': '8G', 'net': 'open'} []" ]]
}

@test "Ctrl-C ends the commands and the sandboxes" {
	marker=$(marker)
	write_task "sleep $marker"
	export -f confined python
	export TESTS
	in_background setsid bash -c 'confined 0 inspect_ai eval run.py --model none --display plain; true' >output 2>&1
	within 120 is_sleeping "$marker"
	kill -INT -- "-$pid"
	wait "$pid" || true
	cat output
	grep -qi 'interrupted\|cancelled' output
	refute grep -q Traceback output
	refute is_sleeping "$marker"
	no_sandboxes
}

@test "sandboxes can be kept, and the cleanup command ends only Inspect's" {
	new_box
	write_task 'echo left >note'
	expect 0 inspect eval run.py --model none --display plain --no-sandbox-cleanup
	mapfile -t kept < <(grep -oP 'sbx-exec -s \K\S+' "$scratch/stderr")
	[[ ${#kept[@]} == 2 && $(sbx-get -s "${kept[1]}" --raw note) == left ]]
	expect 0 inspect sandbox cleanup sbx "${kept[0]}"
	[[ $(sbx-list | wc -l) == 2 ]]
	expect 0 eval "$(example 6)"
	[[ $output == *"${kept[1]}" && $(sbx-list --jq .sandbox.id) == local:box ]]
}
