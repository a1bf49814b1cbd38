# The fakes of the cloud backends; see fakes/cloud.py.
# shellcheck disable=SC2154 # the variables are those of common.bash

KEY=test-key-0123456789

# cloud PROVIDER OPTION...: starts its fake, and makes it the backend.
cloud() {
	needs_sandbox
	rm -f "$scratch/calls"
	serve cloud.py "$1" "$scratch/calls" "${@:2}"
	point_at "$1" "http://127.0.0.1:$port"
}

# point_at PROVIDER ORIGIN.  All three get the address, so that none is ever left with its default.
point_at() {
	origin=$2
	export SBX_BACKEND=$1 DAYTONA_API_URL=$2/api LIGHTNING_CLOUD_URL=$2 LIZARD_API_URL=$2
	unset DAYTONA_API_KEY LIGHTNING_API_KEY LIZARD_API_KEY
	export "${1^^}_API_KEY=$KEY"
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
