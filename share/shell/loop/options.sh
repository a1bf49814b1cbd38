# shellcheck shell=bash disable=SC2034,SC2154 # the variables are shared with common.sh and the callers
# sbx-loop's command line, sorted by the tool that each option is for.

usage() {
	cat <<'END'
usage: sbx-loop [OPTION...] [TASK] [-- ARG...]
Have a model write a program, run it in a sandbox, and repair it until it works.
Without TASK, solve each record of stdin and print records.  Each ARG goes to the program.

      --attempts N          give up after this many programs (3)
      --check CMD           let this command decide, in place of a model
      --tests FILE          let this pytest suite decide
      --write-tests         have the model write such a suite first
      --judge               ask the model as well when a check passes
      --no-judge            accept any program that exits 0
      --docs URL|PATH       give the model the passages of this documentation that fit
      --put PATH            copy this host path in for each attempt
      --peek                show the model the first lines of each --put file
      --get PATH            require this file of the program, and copy it out
      --to DIR              where --get copies to (.)
      --timeout DURATION    kill a run after this long (60s)
      --keep                leave the sandbox running, and say its id
      --log DIR             save each stage there
      --resume              take up what earlier runs left in --log, as batches do
      --debug               use the small model and a short context
      --json                print the record, not the answer
      --question TASK       the same as TASK
      --quiet               announce no stages
      --no-fail             exit 0 also if a task is not solved
  -j, --jobs N              work on this many tasks at once, on each host (1)
      --hosts HOST,...      share the tasks among these ssh hosts, with GNU parallel
      --token-budget N      begin no task once this many tokens are spent

From sbx-create: -b --backend --ttl --memory --disk --procs --env --label --net --allow
                 --mount --setup --setup-net --setup-timeout --setup-disk --from --image --size
From sbx-put and sbx-exec: --exclude --max-output
From llm-gen:    -m --model --small --provider --base-url --api-key --format --language --file
                 --temperature --effort --max-tokens --retries --model-timeout --model-idle
                 --no-stream --dry-run
From doc-crawl and doc-pick: --depth --max-pages --max-page-size --budget
From every tool: -n -i --jq -o --dotenv -h --help --version

See sbx-loop(1), and sbx(7) for whole pipelines.
END
}

attempts=3 judge=auto to=. keep=false json=false dry_run=false renew=true resuming=false
write_tests=false tested=false peek=false cloning=false quiet=false setup='' suite='' base_url='' log='' jobs='' key_given=''
backend=${SBX_BACKEND:-local} backend_given=false needs_log=false output_file=''
tasks=() puts=() gets=() check=() docs=() machine=() hosts=() dotenv=() for_crawl=() for_pick=()
for_each=() for_batch=() for_create=() for_exec=() for_gen=() for_model=() excluded=()
briefing=() # what llm-gen tells the model about the sandbox
per_task=() # the options that solve.sh needs: not the task, and above all not the key
decisive=() # those of them that may change how a task turns out, each as a line

take_valued_option() {
	case $option in
	--attempts) attempts=$value ;;
	--check) check=(-c "$value") for_gen+=(--check "$value") ;;
	--tests) for_gen+=("$option" "$value") tested=true suite=$value ;;
	--docs) docs+=("$value") ;;
	--depth | --max-pages | --max-page-size) for_crawl+=("$option" "$value") ;;
	--budget) for_pick+=("$option" "$value") ;;
	--put) puts+=("$value") ;;
	--get) gets+=("$value") ;;
	--exclude) excluded+=("$value") ;;
	--to) to=$value ;;
	--timeout | --max-output) for_exec+=("$option" "$value") ;;
	-b | --backend) backend=$value backend_given=true for_create+=(-b "$value") machine+=(-b "$value") ;;
	--ttl) for_create+=("$option" "$value") renew=false ;;
	--setup) for_create+=("$option" "$value") setup=$value ;;
	--from) for_create+=("$option" "$value") cloning=true ;;
	--image) for_create+=("$option" "$value") machine+=("$option" "$value") ;;
	--memory | --disk | --procs | --env | --label | --net | --allow | --mount | --size | \
		--setup-timeout | --setup-disk)
		for_create+=("$option" "$value")
		;;
	--language | --file) for_gen+=("$option" "$value") ;;
	-m | --model | --provider | --base-url | --format | --temperature | --effort | --max-tokens | \
		--retries | --model-timeout | --model-idle)
		for_model+=("$option" "$value")
		;;
	*) die usage "unknown option '$option'; see --help" ;;
	esac
	needs_value
	per_task+=("$option" "$value")
	case $option in
	--put | --get | --setup | --net | --allow | --mount) briefing+=("$option" "$value") ;;
	--env) briefing+=(--env "${value%%=*}") ;;
	esac
	case $option in
	--base-url) base_url=$value ;;
	-b | --backend | --retries | --model-timeout | --model-idle | --ttl | --label | \
		--setup-timeout | --setup-disk) ;;
	*) decisive+=("${option/#-m/--model} ${value@Q}") ;;
	esac
}

take_flag() {
	case $option in
	--keep) keep=true ;;
	--judge) judge=always ;;
	--no-judge) judge=never ;;
	--write-tests) write_tests=true ;;
	--peek) peek=true ;;
	--quiet) quiet=true ;;
	--debug) for_model+=(--small) for_pick=(--budget 3000 "${for_pick[@]}") ;;
	--setup-net) for_create+=("$option") ;;
	--no-stream | --small) for_model+=("$option") ;;
	esac
	per_task+=("$option")
	[[ $option == @(--keep|--quiet|--no-stream) ]] || decisive+=("$option")
}

take_option() {
	case $option in
	-h | --help) usage && exit ;;
	--version) echo "$TOOL $VERSION" && exit ;;
	-n | -i) is_flag && for_each+=("$option") ;;
	--no-fail) is_flag && for_batch+=("$option") ;;
	--json) is_flag && json=true ;;
	--dry-run) is_flag && dry_run=true ;;
	--keep | --judge | --no-judge | --write-tests | --peek | --debug | --small | --setup-net | --no-stream | \
		--quiet)
		is_flag && take_flag
		;;
	--question) needs_value && tasks+=("$value") ;;
	--api-key) needs_value && key_given=true && export SBX_API_KEY=$value ;;
	--log) needs_value && log=$value ;;
	--resume) is_flag && resuming=true needs_log=true ;;
	-j | --jobs) needs_value && jobs=$value resuming=true ;;
	--hosts) needs_value && hosts+=("$value") resuming=true ;;
	--token-budget) needs_value && for_batch+=("$option" "$value") resuming=true ;;
	--dotenv) needs_value && dotenv=("$option" "$value") ;;
	--jq) needs_value && for_each+=(--jq "$value") json=true RECORD_ERRORS=false ;;
	-o) needs_value && for_each+=("$option" "$value") output_file=$value ;;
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
		shift "$used"
	done
	per_task+=("$@") decisive+=("-- ${*@Q}")
	for argument in "${puts[@]}"; do
		! $peek || [[ ! -f $argument ]] || for_gen+=(--peek "$argument")
	done
	for argument in "${@:2}"; do
		for_gen+=(--arg "$argument")
	done
	# The log holds the other tasks and their checks, and grows while it would be copied.
	for_put=()
	for argument in "${excluded[@]}" ${log:+"$log"}; do
		for_put+=(--exclude "$argument")
	done
}

# The model is not told of this part of the set-up, which is ours.
add_pytest_to_setup() {
	local install='python3 -m pip install --quiet pytest'
	if [[ $setup ]]; then
		setup="($setup"$'\n'") && $install"
	else
		setup=$install
		for_create+=(--setup-net)
	fi
	for_create+=(--setup "$setup")
}
