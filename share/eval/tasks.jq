# Turns problems in HumanEval's format into tasks for sbx-loop.  The model never sees the tests.
#
#     jq -cf tasks.jq [--argjson n COPIES] problems.jsonl
include "humaneval" {search: "./"};

problem
| range($ARGS.named.n // 1) as $sample
| { task_id, $sample, language: "python", file: "solution.py",
    task: "Write this Python function, whole. It will be imported and tested.\n\n\(.prompt)",
    exec: exec("sys.argv[1], open('solution.py').read(), sys.stdin.read()"; [.prompt]; tests) }
