# shellcheck shell=bash disable=SC2034 # the variables are for sbx-loop and solve.sh
# sbx-loop's command line, sorted by the tool that each option is for.

usage() {
	cat <<'END'
usage: sbx-loop [OPTION...] [TASK] [-- ARG...]
Have a model write a program, run it in a sandbox, and repair it until it works.
Without TASK, solve each record of stdin and print records.  Each ARG goes to the program.

      --attempts N          give up after this many programs (3)
      --check CMD           let this command decide, in place of a model
      --judge               ask the model as well when a check passes
      --no-judge            accept any program that exits 0
      --put PATH            copy this host path in for each attempt
      --get PATH            require this file of the program, and copy it out
      --to DIR              where --get copies to (.)
      --timeout DURATION    kill a run after this long (60s)
      --keep                leave the sandbox running, and say its id
      --json                print the record, not the answer
      --question TASK       the same as TASK

From sbx-create: -b --backend --ttl --memory --disk --procs --env --label --net --allow
                 --mount --setup --setup-net --setup-timeout --setup-disk --from --image --size
From llm-gen:    -m --model --base-url --api-key --format --language --file --temperature
                 --max-tokens --retries --model-timeout --no-stream --dry-run
From every tool: -n -i --jq -o -h --help --version

See sbx-loop(1), and sbx(7) for whole pipelines.
END
}

attempts=3 judge=auto to=. keep=false json=false dry_run=false renew=true
tasks=() puts=() gets=() check=()
for_each=() for_backend=() for_create=() for_exec=() for_gen=() for_model=()
per_task=() # the options that solve.sh needs: not the task, and above all not the key

take_valued_option() {
	case $option in
	--attempts) attempts=$value ;;
	--check) check=(-c "$value") for_gen+=(--check "$value") ;;
	--put) puts+=("$value") ;;
	--get) gets+=("$value") ;;
	--to) to=$value ;;
	--timeout) for_exec+=("$option" "$value") ;;
	-b | --backend) for_backend=(-b "$value") ;;
	--ttl) for_create+=("$option" "$value") renew=false ;;
	--memory | --disk | --procs | --env | --label | --net | --allow | --mount | --image | --size | \
		--setup | --setup-timeout | --setup-disk | --from)
		for_create+=("$option" "$value")
		;;
	--language | --file) for_gen+=("$option" "$value") ;;
	-m | --model | --base-url | --format | --temperature | --max-tokens | --retries | --model-timeout)
		for_model+=("$option" "$value")
		;;
	*) die usage "unknown option '$option'; see --help" ;;
	esac
	needs_value
	per_task+=("$option" "$value")
}

take_option() {
	case $option in
	-h | --help) usage && exit ;;
	--version) echo "$TOOL $VERSION" && exit ;;
	-n | -i) is_flag && for_each+=("$option") ;;
	--json) is_flag && json=true ;;
	--dry-run) is_flag && dry_run=true ;;
	--keep) is_flag && keep=true per_task+=("$option") ;;
	--judge) is_flag && judge=always per_task+=("$option") ;;
	--no-judge) is_flag && judge=never per_task+=("$option") ;;
	--setup-net) is_flag && for_create+=("$option") per_task+=("$option") ;;
	--no-stream) is_flag && for_model+=("$option") per_task+=("$option") ;;
	--question) needs_value && tasks+=("$value") ;;
	--api-key) needs_value && export SBX_API_KEY=$value ;;
	--jq) needs_value && for_each+=(--jq "$value") json=true RECORD_ERRORS=false ;;
	-o) needs_value && for_each+=(-o "$value") ;;
	*) take_valued_option ;;
	esac
}

parse_options() {
	local argument
	while (($#)) && [[ $1 != -- ]]; do
		if [[ $1 == -?* ]]; then
			next_option "$@"
			take_option
		else
			tasks+=("$1") used=1
		fi
		shift $used
	done
	per_task+=("$@")
	for argument in "${@:2}"; do
		for_gen+=(--arg "$argument")
	done
}
