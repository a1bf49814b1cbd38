# What tasks.jq and samples.jq share: running a problem's tests as OpenAI's harness does.

def need($keys): . as $item | reduce $keys[] as $key (.;
  if ($item[$key] | type) == "string" then . else error("\($item.task_id // "a line") has no \($key)") end);

def refusal($tool): {error: {$tool, code: "invalid_record", message: ., retryable: false}};

def problem: need(["task_id", "prompt", "test", "entry_point"]);

def tests: "\n\(.test)\ncheck(\(.entry_point))\n";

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
