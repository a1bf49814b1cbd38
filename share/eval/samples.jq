# Turns samples in HumanEval's format, {task_id, completion}, into records for `sbx-exec --new`.
#
#     jq -cnf samples.jq --slurpfile problems problems.jsonl samples.jsonl
include "humaneval" {search: "./"};

def record($by_id):
  (objects |= del(.passed, .result, .error, .usage, .verdict, .attempt, .files))
  | . as $sample
  | try (need(["task_id", "completion"])
      | ($by_id[.task_id] // error("there is no problem \(.task_id)")) as $problem
      | .exec = exec("[sys.stdin.read()]"; []; $problem.prompt + .completion + ($problem | tests)))
    catch (($sample | objects // {}) + refusal("samples.jq"));

(reduce ($problems[] | problem) as $problem ({}; .[$problem.task_id] = $problem)) as $by_id
| try (inputs | if type == "array" then .[] else . end | record($by_id))
  catch ("malformed JSON, after which nothing was read: \(.)" | refusal("samples.jq"))
