# The fakes of the cloud backends; see fakes/cloud.py.
# shellcheck disable=SC2154 # the variables are those of common.bash

KEY=test-key-0123456789

# cloud PROVIDER OPTION...: starts its fake, and makes it the backend.
cloud() {
	needs_sandbox
	rm -f "$scratch/calls"
	serve cloud.py "$1" "$scratch/calls" --env "$scratch/cloud.env" "${@:2}"
	origin=http://127.0.0.1:$port
	# shellcheck source=/dev/null
	source "$scratch/cloud.env"
	export SBX_BACKEND=$1 "${1^^}_API_KEY=$KEY"
}

# fake WHAT [JSON]: asks the fake itself, or with JSON tells it.
fake() {
	curl -sSf ${2:+--data "$2"} "$origin/_fake/$1"
}

# fault OP KIND [JSON]
fault() {
	local more=${3:-'{}'}
	fake fault "$(jq -cn --arg op "$1" --arg kind "$2" --argjson more "$more" '{$op, $kind} + $more')" >/dev/null
}

# calls FILTER: true of the array of the requests since forget_calls.
calls() {
	tail -n "+$((${calls_seen:-0} + 1))" "$scratch/calls" | jq -es "$@" >/dev/null
}

forget_calls() {
	calls_seen=$(wc -l <"$scratch/calls")
}

# live COUNT: the fake has this many sandboxes.
live() {
	[[ $(fake sandboxes | jq length) == "$1" ]]
}
