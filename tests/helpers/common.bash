# The helpers that the suites share.  Each test finds the built tools first on PATH, has its own state,
# and sees none of the user's keys or proxies.
# shellcheck disable=SC2034 # The suites read these variables.
# shellcheck disable=SC2016 # Single quotes hold jq's variables and Markdown's backticks.

TESTS=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
BUILD=${SBX_TEST_BUILD:-$TESTS/../build}
PATH=$BUILD/bin:/usr/bin:$PATH

# jq 1.6 takes 25 ms to start, so helpers that run often prefer gojq.  Their filters must suit both
# programs.  gojq sorts the keys of objects.
if hash gojq 2>/dev/null; then JQ=gojq; else JQ=jq; fi

# Moves the test to an empty directory, and gives it its own home, state and caches under $scratch.
enter_scratch() {
	local name
	# Otherwise bats records a stack trace for each line of these helpers, which costs 20 ms a test.
	! declare -F bats_add_debug_exclude_path >/dev/null || bats_add_debug_exclude_path "${BASH_SOURCE[0]%/*}"
	for name in ${!OPENAI_@} ${!ANTHROPIC_@} ${!GEMINI_@} ${!GOOGLE_@} ${!OPENROUTER_@} ${!GROQ_@} ${!DEEPSEEK_@} \
		${!MISTRAL_@} ${!AZURE_@} ${!OLLAMA_@} ${!VLLM_@} ${!LLAMA_@} ${!HF_@} ${!PIP_@} ${!SBX_@}; do
		[[ $name == SBX_TEST_* || $name == SBX_CGROUP ]] || unset "$name"
	done
	for name in "$TESTS"/../lib/remote/providers/*; do
		name=${name##*/}
		[[ ${SBX_TEST_LIVE-} ]] || eval "unset \"\${!${name^^}_@}\""
	done
	[[ ${SBX_TEST_LIVE-} ]] ||
		unset http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY
	scratch=$(mktemp -d -t sbx-test.XXXXXX)
	mkdir "$scratch"/{work,tmp,home}
	export SBX_STATE_DIR=$scratch/state SBX_CACHE_DIR=$scratch/cache SBX_CONFIG_DIR=$scratch/config
	export TMPDIR=$scratch/tmp HOME=$scratch/home
	started=()
	cd "$scratch/work" || return
	exec </dev/null
}

# Ends the test's background processes and sandboxes, and removes its files.
leave_scratch() {
	local pid
	for pid in "${started[@]}"; do
		kill "$pid" && wait "$pid"
	done 2>/dev/null || true
	[[ ! -d $SBX_STATE_DIR ]] || sbx-list -b local | sbx-delete >/dev/null || true
	cd / && { rm -rf "$scratch" 2>/dev/null || { chmod -R u+rwX "$scratch" && rm -rf "$scratch"; }; }
}

setup() { enter_scratch; }
teardown() { leave_scratch; }

# lacking WHAT: skips the test because the machine lacks something.  Under SBX_TEST_NO_SKIP, it fails.
lacking() {
	[[ ! ${SBX_TEST_NO_SKIP-} ]] || { echo "this machine lacks $1" && return 1; }
	skip "this machine lacks $1"
}

# Skips the test if this machine cannot make a sandbox.  One success counts for the whole run.
needs_sandbox() {
	local answer
	[[ ! -e $BATS_RUN_TMPDIR/sandboxes-work ]] || return 0
	answer=$(sbx-exec -b local --new -- true 2>/dev/null) && : >"$BATS_RUN_TMPDIR/sandboxes-work" && return
	[[ $answer != *isolation_unavailable* ]] || lacking "user namespaces"
}

# Looks for pytest without importing it, which would take a third of a second.
needs_pytest() {
	/usr/bin/python3 -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("pytest"))' || lacking pytest
}

# new_box OPTION...: creates a sandbox named "box".
new_box() {
	needs_sandbox
	sbx-create -s box "$@" >"$scratch/box.json"
}

# guest LINE: runs a shell line in that sandbox.
guest() {
	sbx-exec -s box --raw --timeout 30 -c "$1"
}

# expect STATUS COMMAND...: runs the command, checks its status, and sets output and stderr.
expect() {
	status=0
	"${@:2}" >"$scratch/stdout" 2>"$scratch/stderr" 3>&- || status=$?
	{ output=$(<"$scratch/stdout") stderr=$(<"$scratch/stderr"); } 2>/dev/null # Bash warns when it drops a NUL.
	printf '$ %.300s\nstatus: %s\nstdout: %.2000s\nstderr: %.2000s\n' "${*:2}" "$status" "$output" "$stderr"
	[[ $status == "$1" ]]
}

# holds [JQ-OPTION...] FILTER: checks that `expect` saw exactly one record, and that the filter is true of it.
holds() {
	$JQ -es "${@:1:$#-1}" "length == 1 and (.[0] | ${*: -1})" "$scratch/stdout" >/dev/null
}

# all_hold [JQ-OPTION...] FILTER: checks the filter on the array of all records that `expect` saw.
all_hold() {
	$JQ -es "$@" "$scratch/stdout" >/dev/null
}

# fails CODE TEXT COMMAND...: checks that the command exits 125 and prints one error record with this
# code.  The text must appear both in the record's message and on stderr.
fails() {
	expect 125 "${@:3}" &&
		holds --arg code "$1" --arg text "$2" '.error | .code == $code and (.message | contains($text))' &&
		[[ $stderr == *"$2"* ]]
}

# refute COMMAND...: checks that the command fails.  A plain `! COMMAND` never fails a test.
refute() {
	! "$@"
}

# within SECONDS COMMAND...: repeats the command until it succeeds, and fails when the time is up.
within() {
	local deadline=$((SECONDS + $1))
	until "${@:2}"; do
		((SECONDS < deadline)) || return 1
		sleep 0.03
	done
}

eventually() {
	within 20 "$@"
}

# in_background COMMAND...: starts the command and sets pid.  The process ends with the test.
in_background() {
	env --default-signal=HUP,INT,TERM "$@" <&0 3>&- &
	pid=$!
	started+=("$pid")
}

no_sandboxes() {
	[[ ! $(sbx-list) ]]
}

# Prints a unique duration for `sleep`, so that the host can find that process by its command line.
marker() {
	echo "600.$RANDOM$RANDOM"
}

is_sleeping() {
	pgrep -f "^sleep $1\$" >/dev/null
}

# serve SCRIPT ARG...: starts one of tests/fakes, waits until it prints its port, and sets port and pid.
serve() {
	local pipe=$scratch/port.${#started[@]}.$RANDOM
	mkfifo "$pipe"
	env --default-signal=HUP,INT,TERM python3 -E -S -X "pycache_prefix=$BUILD/tests/pycache" \
		"$TESTS/fakes/$1" "${@:2}" <&0 >"$pipe" 3>&- &
	pid=$!
	started+=("$pid")
	# After a `return` inside `&&`, the test would go on without a port, and talk to whatever has port 80.
	read -r -t 120 port <"$pipe" || { echo "the server did not start" >&2 && exit 1; }
}

# model REPLY...: starts a fake model that sends these replies in turn, and points the tools at it.
# fakes/model.py describes the special replies.
model() {
	serve model.py "$scratch/requests" "$@"
	export OPENAI_BASE_URL=http://127.0.0.1:$port/v1 OPENAI_API_KEY=sk-test-0123456789 OPENAI_MODEL=m
}

# provider NAME REPLY...: starts the same fake, but sets the address and key variables of that provider.
provider() {
	local address key
	serve model.py "$scratch/requests" "${@:2}"
	read -r address key < <($JQ -r --arg name "$1" '.[$name] | "\(.origin) \(.keys[0])"' "$BUILD/share/sbx/providers.json")
	export "$address=http://127.0.0.1:$port" "$key=key-of-$1"
}

# fenced CODE [LANGUAGE]: prints a reply that holds the code in a Markdown block.
fenced() {
	printf 'My approach.\n```%s\n%s\n```\n' "${2:-python}" "$1"
}

FINISH='{"explanation": "It is right.", "decision": "finish"}'

# http STATUS BODY [HEADERS-AS-JSON]: prints a reply that makes `model` send this HTTP response.
http() {
	$JQ -rn --argjson status "$1" --arg body "$2" --argjson headers "${3:-null}" '"HTTP \({$status, $body, $headers})"'
}

# refusal STATUS MESSAGE [CODE [HEADERS-AS-JSON]]: prints a reply that makes `model` send this error.
refusal() {
	http "$1" "$($JQ -cn --arg message "$2" --arg code "${3-}" '{error: {$message, $code}}')" "${4-}"
}

# requests [JQ-OPTION...] FILTER: checks the filter on the array of the requests that the model received.
requests() {
	: >>"$scratch/requests"
	$JQ -es "$@" "$scratch/requests" >/dev/null
}

# prompt N: prints the text of the messages in the model's Nth request, counting from 1.
prompt() {
	sed -n "$1p" "$scratch/requests" | $JQ -r '.body | .system // empty, (.messages[].content | strings // (map(.text) | add))'
}

# on_terminal LINE: runs a shell line with a terminal for all three streams.
on_terminal() {
	SHELL=/bin/sh script -qec "$1" /dev/null
}

# guard NAME: prints how the sandbox of new_box enforces this guard.
guard() {
	$JQ -r --arg name "$1" '.sandbox.guards[$name]' "$scratch/box.json"
}

# keeper_of MARKER: prints the host's pid of the keeper in whose sandbox `sleep MARKER` runs.
keeper_of() {
	local pid
	eventually is_sleeping "$1"
	pid=$(pgrep -f "^sleep $1\$")
	until [[ $(<"/proc/$pid/comm") == sbx-keeper ]]; do
		pid=$(ps -o ppid= -p "$pid") && pid=${pid// /} || return
	done
	echo "$pid"
}

# cgroup_of PID: prints the path of the cgroup that this keeper holds open.
cgroup_of() {
	find "/proc/$1/fd" -lname '/sys/fs/cgroup*' -printf '%l\n' | grep -x '.*/sbx-[0-9a-f]*' | head -n 1
}

# is_gone PID: checks that the process has ended.  A zombie counts as ended.
is_gone() {
	! grep -qsv '^[0-9]* ([^)]*) Z' "/proc/$1/stat"
}

# connect ADDRESS: prints a shell line that connects to this Unix socket.  A leading @ makes it abstract.
connect() {
	echo "python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1].replace(\"@\", chr(0)))' $1"
}

# make_wheel [NAME]: writes a Python wheel with one module, by default `canary`, into this directory.
make_wheel() {
	local name=${1:-canary}
	mkdir "$name-1.dist-info"
	echo 'WORD = "installed"' >"$name.py"
	printf 'Metadata-Version: 2.1\nName: %s\nVersion: 1\n' "$name" >"$name-1.dist-info/METADATA"
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >"$name-1.dist-info/WHEEL"
	touch "$name-1.dist-info/RECORD"
	python3 -m zipfile -c "$name-1-py3-none-any.whl" "$name.py" "$name-1.dist-info"
	rm -r "$name.py" "$name-1.dist-info"
}

# Makes ./image, a root file system with only sh, cat and ls, from the host's own files.
make_image() {
	local file
	for file in /bin/sh /bin/cat /bin/ls $(ldd /bin/sh /bin/cat /bin/ls "$BUILD/libexec/sbx/sbx-init" 2>&1 | grep -o '/[^ :]*\.so[^ ]*'); do
		install -D "$file" "image$file"
	done
	mkdir image/etc && echo mine >image/etc/issue
}
