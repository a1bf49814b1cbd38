# Turns problems in HumanEval's format into tasks for sbx-loop.  The model never sees the tests.
#
#     jq -cf tasks.jq [--argjson n COPIES] problems.jsonl
include "humaneval" {search: "./"};

# The prompt runs first, for its imports and helpers, so its last function needs a body.
def whole: . + (capture("(\\A|\\n)(?<indent>[ \\t]*)[^#\\n]*:\\s*\\z") | "\n\(.indent) pass\n") // .;

try (problem
  | range($ARGS.named.n // 1) as $sample
  | { task_id, $sample, language: "python", file: "solution.py",
      task: "Write this Python function, whole. It will be imported and tested.\n\n\(.prompt)",
      exec: exec("sys.argv[1], open('solution.py').read(), sys.stdin.read()"; [.prompt | whole]; tests) })
catch refusal("tasks.jq")
