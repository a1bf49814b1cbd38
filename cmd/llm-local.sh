#!/bin/bash
# llm-local: run a command beside a llama.cpp server, fetching the server and the model if need be.
set -u

TOOL=llm-local VERSION=@VERSION@
self=$(readlink -f "$0")
share=${self%/*}/../share/sbx
# shellcheck source=share/sh/common.sh
. "$share/sh/common.sh"
# shellcheck source=share/local/fetch.sh
. "$share/local/fetch.sh"

model=${SBX_LOCAL_MODEL:-$DEFAULT_MODEL} server='' context=8192 log=''

usage() {
	cat <<END
usage: llm-local [OPTION...] [--] COMMAND [ARG...]
Start a local model, run COMMAND with the OPENAI_ variables set for it, and stop the model.

  -m, --model MODEL         a GGUF file, or OWNER/REPO/FILE.gguf on Hugging Face (SBX_LOCAL_MODEL)
      --server PATH         llama.cpp's llama-server (from PATH, or else fetched)
      --context N           the model's window, in tokens ($context)
  -h, --help                show this help
      --version             show the version

The default model is $DEFAULT_MODEL.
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
	type -P -- "$1" >/dev/null || PATH=$PATH:${self%/*}
	type -P -- "$1" >/dev/null || die usage "there is no command '$1'"
}

clean_up() {
	stop_jobs
	rm -f "$log"
}

# The key keeps other users of this machine out.  The cap ends a small model that repeats itself.
start_server() {
	log=$(mktemp -t llm-local.XXXXXXXX) || die io_error "cannot make a temporary file; set TMPDIR"
	printf -v key 'local-%08x%08x%08x' "$SRANDOM" "$SRANDOM" "$SRANDOM"
	say "starting ${model_file##*/}"
	LLAMA_API_KEY=$key setpriv --pdeathsig KILL setsid "$server" --model "$model_file" \
		--host 127.0.0.1 --port 0 --ctx-size "$context" --n-predict $((context / 4)) --jinja \
		</dev/null >"$log" 2>&1 &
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
}

parse_options "$@"
on_exit clean_up
find_model
find_server
start_server
await_server

name=${model_file##*/}
export OPENAI_BASE_URL=$address/v1 OPENAI_API_KEY=$key OPENAI_MODEL=${name%.gguf}
unset SBX_API_KEY
export SBX_FORMAT=${SBX_FORMAT:-text} no_proxy=127.0.0.1,${no_proxy:-${NO_PROXY-}}
# A background job would otherwise ignore Ctrl-C.
interruptibly env --default-signal=INT,QUIT -- "${command[@]}"
