# Turns SWE-bench's instances into records for swe-solve.sh.  Their patches and tests are left behind.
#
#     jq -cf swe-tasks.jq instances.jsonl
include "records" {search: "./"};

if type == "array" then .[] else . end
| . as $instance
| try (need(["instance_id", "repo", "base_commit", "problem_statement"])
    | {instance_id, repo, base_commit, task: .problem_statement})
  catch ((($instance | objects | {instance_id}) // {}) + refusal("swe-tasks.jq"))
