#!/bin/bash
# llm-local: run a command beside a local model, fetching an engine and the model if need be.
set -u

TOOL=llm-local VERSION=@VERSION@
self=$(readlink -f "$0")
share=${self%/*}/../share/sbx
# shellcheck source-path=share
{
	. "$share/shell/common.sh"
	. "$share/shell/arguments.sh"
	. "$share/shell/llm-local/download.sh"
	. "$share/shell/llm-local/engines.sh"
	. "$share/shell/llm-local/models.sh"
}

# A command that follows these words ends with this script, even if the script is killed.
TIED=(setpriv --pdeathsig TERM)
PYTHON=(python3 -B -E -s)
KEY_ADVICE="To use a hosted model instead, set OPENAI_API_KEY or another provider's key, as sbx-models(7) describes"

model=${SBX_LOCAL_MODEL-} server='' context=8192 parallel=1 scratch='' unfinished=''

usage() {
	cat <<END
usage: llm-local [OPTION...] [--] COMMAND [ARG...]
Start a local model, run COMMAND with the OPENAI_ variables set for it, and stop the model.

  -m, --model MODEL         a GGUF file, OWNER/REPO or OWNER/REPO/FILE.gguf (SBX_LOCAL_MODEL)
      --server PATH         llama-server or ollama (from PATH, or else fetched)
      --context N           each request's window, in tokens ($context)
      --parallel N          answer this many requests at once, while others wait ($parallel)
  -h, --help                show this help
      --version             show the version

The default model is the first of these that can be had from Hugging Face:
$(default_models | sed 's/^/  /')
See llm-local(1), and sbx(7) for whole pipelines.
END
}

parse_options() {
	while [[ ${1-} == -?* && $1 != -- ]]; do
		next_option "$@"
		case $option in
		-m | --model) needs_value && model=$value ;;
		--server) needs_value && server=$value ;;
		--context) needs_value && context=$value ;;
		--parallel) needs_value && parallel=$value ;;
		-h | --help) usage && exit ;;
		--version) echo "$TOOL $VERSION" && exit ;;
		*) die usage "unknown option '$option'; see --help" ;;
		esac
		shift "$used"
	done
	[[ ${1-} != -- ]] || shift
	command=("$@")
	(($#)) || die usage "there is no command; try: llm-local -- sbx-loop 'print the first ten primes'"
	[[ $context =~ ^[1-9][0-9]{2,6}$ ]] || die usage "--context needs a number of tokens, not '$context'"
	[[ $parallel =~ ^[1-9][0-9]?$ ]] || die usage "--parallel needs a number from 1 to 99, not '$parallel'"
	[[ ${LLAMA_ARG_THREADS:-1} =~ ^-?[0-9]+$ ]] || die usage "LLAMA_ARG_THREADS needs a number, not '$LLAMA_ARG_THREADS'"
	check_model_name
	type -P -- "$1" >/dev/null || PATH=$PATH:${self%/*}
	type -P -- "$1" >/dev/null || die usage "there is no command '$1'"
}

clean_up() {
	stop_jobs
	[[ ! -s $partial ]] || say "the next run will resume '$partial'"
	rm -rf "$scratch" "$unfinished"
}

# The key keeps other users of this machine out.  The cap ends a small model that repeats itself.
start_server() {
	local cap=$((context / 4)) launch
	printf -v key 'local-%08x%08x%08x' "$SRANDOM" "$SRANDOM" "$SRANDOM"
	say "starting ${model_file##*/} with ${server##*/}"
	if is_ollama "$server"; then
		launch=("${TIED[@]}" setsid "${PYTHON[@]}" "$share/shell/llm-local/gateway.py" "$server" "$model_file"
			"$context" "$parallel" "$cap")
	else
		# llama-server finds its libraries beside its real path, and divides --ctx-size among its slots.
		launch=(setpriv --pdeathsig KILL setsid "$(readlink -f "$server")" --model "$model_file"
			--host 127.0.0.1 --port 0 --parallel "$parallel" --ctx-size $((context * parallel))
			--n-predict "$cap" --jinja)
	fi
	: >"$log"
	LLAMA_API_KEY=$key "${launch[@]}" </dev/null >>"$log" 2>&1 &
	server_pid=$!
}

# The server picks the port itself, so that nothing can take it in between, and logs which.
await_server() {
	local listening='listening on (http://127\.0\.0\.1:[0-9]+)' deadline=$((SECONDS + 300))
	until [[ $(<"$log") =~ $listening ]] &&
		curl -qsf --noproxy '*' --max-time 5 -o /dev/null "${BASH_REMATCH[1]}/health"; do
		if ! kill -0 "$server_pid" 2>/dev/null || ((SECONDS > deadline)); then
			tail -n 15 "$log" | cat -v >&2
			die model_unreachable "'$server' did not start with '$model_file'; its last words are above"
		fi
		sleep 0.05
	done
	address=${BASH_REMATCH[1]}
	! is_ollama "$server" || sed -n "s/^warning:/$TOOL:/p" "$log" >&2
}

parse_options "$@"
on_exit clean_up
scratch=$(mktemp -d -t llm-local.XXXXXXXX) || die io_error "cannot make a temporary directory; set TMPDIR"
log=$scratch/server.log
find_server
find_model
start_server
await_server

name=${model_file##*/}
export OPENAI_BASE_URL=$address/v1 OPENAI_API_KEY=$key OPENAI_MODEL=${name%.gguf}
# These would send the command to another provider, or ask for a model that is not here.
unset SBX_API_KEY SBX_PROVIDER SBX_SMALL_MODEL
export SBX_FORMAT=${SBX_FORMAT:-text} no_proxy=127.0.0.1,${no_proxy:-${NO_PROXY-}}
# A background job would otherwise ignore Ctrl-C.
interruptibly env --default-signal=INT,QUIT -- "${command[@]}"
