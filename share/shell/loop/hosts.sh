# shellcheck shell=bash
# --hosts: GNU parallel hands each task to the sbx-loop of some host, and to another host if that one is lost.

validate_hosts() {
	((${#tasks[@]} == 0)) || die usage "--hosts shares out the records of stdin, so it takes no TASK"
	! given get || die unsupported "--get would leave its files on the --hosts; have the program print them"
	! given api-key || die usage "each of the --hosts uses its own keys; name a file there with --dotenv"
	[[ ,${hosts[*]} != *[,\ ]-* && ${hosts[*]} ]] || die usage "--hosts needs names, as in a.example,me@b.example"
	[[ $(parallel --version 2>/dev/null) == "GNU parallel"* ]] ||
		die unsupported "--hosts needs GNU parallel; install the package 'parallel'"
}

# command_for_hosts LIST: appends the command that solves all the tasks.
command_for_hosts() {
	local logins=() login
	IFS=, read -ra logins <<<"$(IFS=, && echo "${hosts[*]}")"
	# The options travel in a variable, because parallel would expand {} and {= =} in an argument.
	printf -v SBX_LOOP_OPTIONS '%q ' "${for_dotenv[@]}" --quiet "${for_hosts[@]}"
	export SBX_LOOP_OPTIONS
	# With these options, ssh gives up on a host that stops answering within a minute.
	export PARALLEL_SSH=${PARALLEL_SSH:-ssh -o BatchMode=yes -o ConnectTimeout=15 -o ServerAliveInterval=15}
	for_batch+=(--stream)
	append "$1" parallel --plain --pipe -N 1 --jobs "${opt[jobs]:-1}" --retries $((${#logins[@]} + 1))
	# Small blocks let a batch stop soon.  The timeout keeps parallel from enlarging them.
	append "$1" --block 256 --block-timeout 1d
	for login in "${logins[@]}"; do
		append "$1" --sshlogin "$login"
	done
	# An unsolved task or a tool's error is an answer, so it must not be tried again on another host.
	# shellcheck disable=SC2016 # The host's shell expands these.
	append "$1" --env SBX_LOOP_OPTIONS --quote \
		bash -c 'eval "sbx-loop $SBX_LOOP_OPTIONS"; status=$?; ((status <= 1 || status == 125))'
}
