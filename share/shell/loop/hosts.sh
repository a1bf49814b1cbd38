# shellcheck shell=bash disable=SC2154 # the variables are those of options.sh
# --hosts: GNU parallel hands each task to the sbx-loop of some host, and to another if that is lost.

check_hosts() {
	((${#tasks[@]} == 0)) || die usage "--hosts shares out the records of stdin, so it takes no TASK"
	((${#gets[@]} == 0)) || die unsupported "--get would leave its files on the --hosts; have the program print them"
	[[ ! $key_given ]] || die usage "each of the --hosts uses its own keys; name a file there with --dotenv"
	[[ ,${hosts[*]} != *[,\ ]-* && ${hosts[*]} ]] || die usage "--hosts needs names, as in a.example,me@b.example"
	[[ $(parallel --version 2>/dev/null) == "GNU parallel"* ]] ||
		die unsupported "--hosts needs GNU parallel; install the package 'parallel'"
}

# Sets command.  The options travel in a variable, since parallel would expand {} and {= =} in them.
command_for_hosts() {
	local list=() host
	IFS=, read -ra list <<<"$(IFS=, && echo "${hosts[*]}")"
	printf -v SBX_LOOP_OPTIONS '%q ' "${dotenv[@]}" --quiet "${per_task[@]}"
	export SBX_LOOP_OPTIONS
	# A host that vanishes without a word is given up within a minute.
	export PARALLEL_SSH=${PARALLEL_SSH:-ssh -o BatchMode=yes -o ConnectTimeout=15 -o ServerAliveInterval=15}
	command=(parallel --plain --pipe -N 1 --jobs "${jobs:-1}" --retries $((${#list[@]} + 1)))
	# It reads little ahead, so that a batch can be stopped.  The timeout keeps the block from growing.
	command+=(--block 256 --block-timeout 1d)
	for host in "${list[@]}"; do
		command+=(--sshlogin "$host")
	done
	# An unsolved task or a tool's error is an answer, and not worth another host's tokens.
	# shellcheck disable=SC2016 # for the host's shell
	command+=(--env SBX_LOOP_OPTIONS --quote
		bash -c 'eval "sbx-loop $SBX_LOOP_OPTIONS"; status=$?; ((status <= 1 || status == 125))')
}
