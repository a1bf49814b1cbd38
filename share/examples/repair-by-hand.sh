#!/bin/bash
# usage: repair-by-hand.sh DIRECTORY CHECK TASK
# What sbx-loop --repo does, as a pipeline of the tools.  It prints a patch that has passed the check.
set -u -o pipefail
repo=$1 check=$2 task=$3

record=$(jq -n --arg task "$task" --arg exec "$check" '{$task, $exec}' |
	sbx-check --repo "$repo" --baseline | sbx-pick "$repo") || exit

for _ in 1 2 3; do
	# An edit that does not fit is an error.  The model hears of it when it is asked again.
	record=$(jq 'del(.error | select(.retryable))' <<<"$record" |
		llm-gen --edit --repo "$repo" --keep-tests | sbx-check --repo "$repo" -v) && break
done
sbx-apply --raw <<<"$record"
