# Turns samples in HumanEval's format, {task_id, completion}, into records for sbx-check.
#
#     jq -cnf samples.jq [--arg method openai] --slurpfile problems problems.jsonl samples.jsonl
include "humaneval" {search: "./"};
include "records" {search: "./"};

def record($by_id):
  (objects |= del(.passed, .result, .error, .usage, .verdict, .attempt, .files, .sbx_tests))
  | . as $sample
  | try (need(["task_id", "completion"])
      | ($by_id[.task_id] // error("there is no problem \(.task_id)")) as $problem
      | ($problem.prompt + .completion) as $program
      | .exec = exec("[sys.stdin.read()]"; []; $program + ($problem | tests))
      | if is_apart then . + {files: [{path: "solution.py", text: $program}], sbx_tests: ($problem | suite("solution"))}
        else . end)
    catch (($sample | objects // {}) + refusal("samples.jq"));

(reduce ($problems[] | problem) as $problem ({}; .[$problem.task_id] = $problem)) as $by_id
| try (inputs | if type == "array" then .[] else . end | record($by_id))
  catch ("malformed JSON, after which nothing was read: \(.)" | refusal("samples.jq"))
