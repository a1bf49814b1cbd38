# Turns the results of swe-solve.sh into the predictions that SWE-bench's harness scores.
#
#     jq -cf swe-predictions.jq --arg model NAME results.jsonl
select(.instance_id)
| {instance_id, model_name_or_path: ($ARGS.named.model // "sbx"), model_patch: (.solution.patch // "")}
