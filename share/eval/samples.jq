# Turns samples in HumanEval's format, {task_id, completion}, into records for `sbx-exec --new`.
#
#     jq -cnf samples.jq --slurpfile problems problems.jsonl samples.jsonl
include "humaneval" {search: "./"};

(reduce ($problems[] | problem) as $problem ({}; .[$problem.task_id] = $problem)) as $by_id
| inputs
| if type == "array" then .[] else . end
| (objects |= del(.passed, .result, .error, .usage, .verdict, .attempt, .files))
| . as $sample
| try (need(["task_id", "completion"])
    | ($by_id[.task_id] // error("there is no problem \(.task_id)")) as $problem
    | .exec = exec("[sys.stdin.read()]"; []; $problem.prompt + .completion + ($problem | tests)))
  catch (($sample | objects // {}) + {error: {tool: "samples.jq", code: "invalid_record", message: ., retryable: false}})
