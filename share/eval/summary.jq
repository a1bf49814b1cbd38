# Sums up the records of sbx-loop, sbx-check or sbx-exec.  Those of one task have the same task_id, id or task.
#
#     jq -nf summary.jq [--argjson k '[1, 10, 100]'] results.jsonl
#
# A tool's error says nothing of the program, so it counts as neither right nor wrong.

def is_solved: if .verdict then .verdict.decision == "finish" else .result.exit_code == 0 end;

# The chance that k of n samples hold one of the c right ones: the unbiased estimator of Chen et
# al. 2021, as a product that cannot overflow.
def pass_at($k):
  if .n - .c < $k then 1 else 1 - reduce range(.n - .c + 1; .n + 1) as $i (1; . * (1 - $k / $i)) end;

# jq 1.6 copies a large object for each change to it, so the records are cut down and then grouped.
[ foreach inputs as $record (0; . + 1; . as $number | $record | {
    task: (.task_id // .id // .task // [$number]),
    error: (.error | if . then .code? // "unknown" else null end),
    solved: is_solved, ending: .result.status, attempts: (.attempt // 0), usage }) ]
| map(select(.error | not)) as $judged
| ($judged | group_by(.task) | map({n: length, c: map(select(.solved)) | length})) as $tasks
| def count(f): map(f | values) | group_by(.) | map({key: .[0], value: length}) | from_entries;
  def total(f): map(f // 0) | add // 0;
  { tasks: (map(.task) | unique | length),
    tasks_judged: ($tasks | length),
    samples: length,
    solved: ($judged | map(select(.solved)) | length),
    wrong: ($judged | map(select(.solved | not)) | length),
    timeouts: ($judged | map(select(.ending == "timeout")) | length),
    errors: count(.error),
    attempts: total(.attempts),
    solved_at_attempt: ($judged | count(select(.solved and .attempts > 0).attempts | tostring)),
    prompt_tokens: total(.usage.prompt_tokens),
    completion_tokens: total(.usage.completion_tokens) }
+ ([ ($ARGS.named.k // [1, 10, 100])[] as $k
     | select($tasks != [] and all($tasks[]; .n >= $k))
     | {"pass@\($k)": ($tasks | map(pass_at($k)) | add / length)} ] | add // {})
