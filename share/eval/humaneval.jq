# What tasks.jq and samples.jq share: the two methods of running a problem's tests.
#
# A record has `sbx_tests`, which sbx-check runs apart from the program, and `exec`, which runs both in one
# process as OpenAI's harness does.  With `--arg method openai` it has only `exec`.

include "records" {search: "./"};

def problem: need(["task_id", "prompt", "test", "entry_point"]);

def tests: "\n\(.test)\ncheck(\(.entry_point))\n";

# The prompt has to run alone, for its imports and helpers, so its last function needs a body.
def whole_prompt:
  .prompt | . + (capture("(\\A|\\n)(?<indent>[ \\t]*)[^#\\n]*:\\s*\\z") | "\n\(.indent) pass\n") // .;

def is_apart:
  {apart: true, openai: false}[$ARGS.named.method // "apart"]
  | if . == null then "the method must be apart or openai\n" | halt_error(2) else . end;

# Returns a suite that takes only the entry point from this module.  Its helpers are the prompt's own.
def suite($name): {
  program: "\($name).py",
  script: "\(whole_prompt)\nfrom \($name) import \(.entry_point)\n\(tests)"
};

# Returns an `exec` that runs the texts which this Python expression lists.  They do not run as __main__,
# and an early exit is a failure.  The timeout is the harness's, and --timeout overrides it.
def exec($texts; $arguments; $stdin): {
  command: (["python3", "-c", "import os, sys
leave, os._exit = os._exit, lambda _: leave(1)
scope = {}
try:
    for text in \($texts): exec(compile(text, 'program.py', 'exec'), scope)
except SystemExit: sys.exit('the program exited before its tests had ended')
leave(0)"] + $arguments),
  stdin: $stdin,
  timeout: 3
};
