# A service or a setup may echo a secret, at any place in a message that we cut.
load fake

setup() {
	enter_scratch
	KEY=canary/0123456789+abcdefghijklmnopqrstuvwxyz
	cloud "$PROVIDER" --key "$KEY"
}

# echoing OP STATUS BODY COMMAND...: the service answers so, and no part of the key may show.
echoing() {
	fault "$1" answer "$(jq -cn --argjson status "$2" --arg body "$3" '{$status, $body}')"
	expect 125 "${@:4}"
	[[ $output == *'***'* && $output$stderr != *canary* ]]
}

padded() { printf "%$1s%s" '' "$2" | tr ' ' .; }

@test "a key that a refusal echoes is hidden before the message is cut, however it is spelled" {
	for spelling in "$KEY" "$(jq -rn --arg key "$KEY" '$key | @uri')" "${KEY/\//\\/}"; do
		echoing list 401 "$(padded 280 "$spelling")" sbx-list
		echoing list 200 "$(padded 180 "$spelling")" sbx-list
		has_case || continue
		echoing list 400 "{\"message\": \"$(padded 880 "$spelling")\"}" sbx-list
	done
}

@test "a key in an answer that is no refusal is hidden too" {
	needs_case
	id=$(padded 80 "$KEY")
	echoing get 200 "{\"id\": \"$id\", \"sandboxId\": \"$id\"}" sbx-extend -s "$(sbx-create --jq .sandbox.id)" --ttl 1h
	[[ $PROVIDER != lightning ]] || return 0 # it gives no reason
	reason=$(padded 1440 "$KEY")
	echoing create 200 "$(by_provider "{\"id\": \"a\", \"state\": \"error\", \"errorReason\": \"$reason\"}" '' \
		"{\"sandboxId\": \"a\", \"status\": \"failed\", \"pauseError\": \"$reason\"}")" sbx-create --net open
}

@test "a setup's output and the cache show no password" {
	fails setup_failed '***' sbx-create --env PIP_INDEX_URL=https://me:canary-password@index.invalid/ \
		--setup 'echo "$PIP_INDEX_URL"; exit 1'
	[[ $output$stderr != *canary* ]]
	expect 0 sbx-create --setup ': https://me:canary-password@index.invalid/'
	refute grep -r canary "$SBX_CACHE_DIR" "$scratch/stderr"
}
