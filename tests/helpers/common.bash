# Loaded by every suite: the built tools first on PATH, private state, and no key or proxy.
# shellcheck disable=SC2034 # the variables are for the suites

TESTS=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
BUILD=${SBX_TEST_BUILD:-$TESTS/../build}
PATH=$BUILD/bin:/usr/bin:$PATH

# Every test starts in an empty directory of its own.
enter_scratch() {
	local name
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

leave_scratch() {
	local pid
	for pid in "${started[@]}"; do
		kill "$pid" && wait "$pid"
	done 2>/dev/null || true
	[[ ! -d $SBX_STATE_DIR ]] || sbx-list -b local | sbx-delete >/dev/null || true
	cd / && chmod -R u+rwX "$scratch" && rm -rf "$scratch"
}

setup() { enter_scratch; }
teardown() { leave_scratch; }

# lacking WHAT: skips the test, except in CI, where all must be there.
lacking() {
	[[ ! ${SBX_TEST_NO_SKIP-} ]] || { echo "this machine lacks $1" && return 1; }
	skip "this machine lacks $1"
}

needs_sandbox() {
	local answer
	answer=$(sbx-exec -b local --new -- true 2>/dev/null) && return
	[[ $answer != *isolation_unavailable* ]] || lacking "user namespaces"
}

# A sandbox named "box", and `guest LINE` to run a shell line in it.
new_box() {
	needs_sandbox
	sbx-create -s box "$@" >"$scratch/box.json"
}

guest() {
	sbx-exec -s box --raw --timeout 30 -c "$1"
}

# expect STATUS COMMAND...: runs it, checks its status, and sets output and stderr.
expect() {
	status=0
	"${@:2}" >"$scratch/stdout" 2>"$scratch/stderr" 3>&- || status=$?
	output=$(tr -d '\0' <"$scratch/stdout") stderr=$(tr -d '\0' <"$scratch/stderr")
	printf '$ %.300s\nstatus: %s\nstdout: %.2000s\nstderr: %.2000s\n' "${*:2}" "$status" "$output" "$stderr"
	[[ $status == "$1" ]]
}

# holds [JQ-OPTION...] FILTER: true of the one record that was printed.
holds() {
	jq -es "${@:1:$#-1}" "length == 1 and (.[0] | ${*: -1})" "$scratch/stdout" >/dev/null
}

# all_hold FILTER: true of the array of the records that were printed.
all_hold() {
	jq -es "$@" "$scratch/stdout" >/dev/null
}

# fails CODE TEXT COMMAND...: status 125, and one error record with this code and this text.
# shellcheck disable=SC2016 # jq's variables
fails() {
	expect 125 "${@:3}" &&
		holds --arg code "$1" --arg text "$2" '.error | .code == $code and (.message | contains($text))' &&
		[[ $stderr == *"$2"* ]]
}

# `! command` never fails a test, but this does.
refute() {
	! "$@"
}

# within SECONDS COMMAND...: tries it until it succeeds.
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

# in_background COMMAND...: sets pid.  The process is ended with the test.
in_background() {
	env --default-signal=HUP,INT,TERM "$@" <&0 3>&- &
	pid=$!
	started+=("$pid")
}

no_sandboxes() {
	[[ ! $(sbx-list) ]]
}

# A number to pass to `sleep`, by which the host can tell that process from all others.
marker() {
	echo "600.$RANDOM$RANDOM"
}

is_sleeping() {
	pgrep -f "^sleep $1\$" >/dev/null
}

# serve SCRIPT ARG...: starts one of tests/fakes on loopback, and sets port.
serve() {
	local file=$scratch/port.$RANDOM
	in_background python3 -I -S -X "pycache_prefix=$BATS_RUN_TMPDIR/compiled" "$TESTS/fakes/$1" "${@:2}" >"$file"
	within 120 has_spoken_or_ended "$file" "$pid" || true
	# Not `return`: within `&&` the test would go on without a port, and talk to whoever has port 80.
	[[ -s $file ]] || { echo "the server did not start" >&2 && exit 1; }
	port=$(<"$file")
}

has_spoken_or_ended() {
	[[ -s $1 ]] || is_gone "$2"
}

# model REPLY...: a chat endpoint that gives these replies in turn; see fakes/model.py.
model() {
	serve model.py "$scratch/requests" "$@"
	export OPENAI_BASE_URL=http://127.0.0.1:$port/v1 OPENAI_API_KEY=sk-test-0123456789 OPENAI_MODEL=m
}

# provider NAME REPLY...: the same, as that provider's server, with only its address and its key set.
provider() {
	local address key
	serve model.py "$scratch/requests" "${@:2}"
	read -r address key < <(jq -r --arg name "$1" '.[$name] | "\(.origin) \(.keys[0])"' "$BUILD/share/sbx/providers.json")
	export "$address=http://127.0.0.1:$port" "$key=key-of-$1"
}

fenced() {
	# shellcheck disable=SC2016 # Markdown's backticks
	printf 'My approach.\n```%s\n%s\n```\n' "${2:-python}" "$1"
}

FINISH='{"explanation": "It is right.", "decision": "finish"}'

# http STATUS BODY [HEADERS-AS-JSON]: a whole HTTP answer, as a reply for `model`.
http() {
	jq -cn --argjson status "$1" --arg body "$2" --argjson headers "${3:-null}" '{$status, $body, $headers}' |
		sed 's/^/HTTP /'
}

# refusal STATUS MESSAGE [CODE [HEADERS-AS-JSON]]: an error, as a reply for `model`.
refusal() {
	http "$1" "$(jq -cn --arg message "$2" --arg code "${3-}" '{error: {$message, $code}}')" "${4-}"
}

# requests FILTER: true of the array of the requests that the model got.
requests() {
	touch "$scratch/requests"
	jq -es "$@" "$scratch/requests" >/dev/null
}

# prompt N: the text of the Nth request's messages, from 1.
prompt() {
	sed -n "$1p" "$scratch/requests" | jq -r '.body | .system // empty, (.messages[].content | strings // (map(.text) | add))'
}

# on_terminal LINE: runs a shell line with a terminal for all three streams.
on_terminal() {
	SHELL=/bin/sh script -qec "$1" /dev/null
}

# guard NAME: how the sandbox of new_box enforces it.
guard() {
	jq -r --arg name "$1" '.sandbox.guards[$name]' "$scratch/box.json"
}

# The host's pid of a sandbox's keeper, found from the `sleep` that runs in it.
keeper_of() {
	local pid
	eventually is_sleeping "$1"
	pid=$(pgrep -f "^sleep $1\$")
	until [[ $(<"/proc/$pid/comm") == sbx-keeper ]]; do
		pid=$(ps -o ppid= -p "$pid") && pid=${pid// /} || return
	done
	echo "$pid"
}

cgroup_of() {
	find "/proc/$1/fd" -lname '/sys/fs/cgroup*/sbx-*' -printf '%l\n' | sort | head -n 1
}

is_gone() {
	! grep -qsv '^[0-9]* ([^)]*) Z' "/proc/$1/stat"
}

# connect ADDRESS: a line for a guest, which connects to that Unix socket.  A leading @ makes it abstract.
connect() {
	echo "python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1].replace(\"@\", chr(0)))' $1"
}

# make_wheel [NAME]: writes a wheel of that module, or of `canary`, into the current directory.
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

# The smallest root file system with a shell, from the host's own files.
make_image() {
	local file
	for file in /bin/sh /bin/cat /bin/ls $(ldd /bin/sh /bin/cat /bin/ls "$BUILD/libexec/sbx/sbx-init" 2>&1 | grep -o '/[^ :]*\.so[^ ]*'); do
		install -D "$file" "image$file"
	done
	mkdir image/etc && echo mine >image/etc/issue
}
