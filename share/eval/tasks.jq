# Turns problems in HumanEval's format into tasks for sbx-loop.  The model never sees the tests.
#
#     jq -cf tasks.jq [--argjson n COPIES] [--arg method openai] problems.jsonl
include "humaneval" {search: "./"};
include "records" {search: "./"};

# A reply may rely on the prompt's imports and helpers, so this module runs the prompt first.
def apart: {
  files: [{path: "with_prompt.py", text: "exec(compile(\(whole_prompt | tojson), 'prompt', 'exec'))
exec(compile(open('solution.py').read(), 'solution.py', 'exec'))\n"}],
  sbx_tests: (suite("with_prompt") + {hidden: true})
};

try (problem
  | range($ARGS.named.n // 1) as $sample
  | { task_id, $sample, language: "python", file: "solution.py",
      task: "Write this Python function, whole. It will be imported and tested.\n\n\(.prompt)",
      exec: exec("sys.argv[1], open('solution.py').read(), sys.stdin.read()"; [whole_prompt]; tests) }
    + if is_apart then apart else {} end)
catch refusal("tasks.jq")
