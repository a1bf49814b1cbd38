# What the filters that make records share: refusing a line that lacks a field.

def need($keys): . as $item | reduce $keys[] as $key (.;
  if ($item[$key] | type) == "string" then .
  else error("\($item.task_id // $item.instance_id // "a line") has no \($key)") end);

def refusal($tool): {error: {$tool, code: "invalid_record", message: ., retryable: false}};
