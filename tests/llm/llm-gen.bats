# How llm-gen turns a task into a program.
load ../helpers/common

# program_from REPLY [OPTION...]: llm-gen's record for that reply.
program_from() {
	model "$1"
	expect 0 llm-gen "${@:2}" 'write add(a, b)'
}

@test "structured output becomes the solution and its file" {
	program_from '{"prefix": "Add them.", "imports": "import os", "code": "print(1)"}'
	holds '.task == "write add(a, b)" and .attempt == 1 and .files == [{path: "main.py", text: "import os\nprint(1)\n"}]
		and .usage == {calls: 1, prompt_tokens: 10, completion_tokens: 5}
		and (.solution | del(.check) == {prefix: "Add them.", imports: "import os", code: "print(1)",
			command: ["python3", "main.py"], file: "main.py", language: "python"})'
	requests '.[0].body.response_format.json_schema | .strict and .schema.required == ["prefix", "imports", "code"]'
}

@test "a fenced reply is kept verbatim, and its top-level imports are found" {
	code=$'"""\nimport prose\n"""\nimport os; os.nice(0)\nfrom a import (b,  # )\n    c)\ndef f():\n\timport inner\nimport re\nsys.path.append("x")\nimport late'
	program_from "$(fenced "$code")"
	holds --arg code "$code"$'\n' '.files[0].text == $code and .solution.prefix == "My approach."
		and .solution.imports == "import os\nfrom a import (b,  # )\n    c)\nimport re"'
}

@test "code is found in every shape that models give it" {
	want=$'def add(a, b):\n    return a + b'
	json=$(jq -cn --arg code "$want" '{prefix: "", imports: "", $code}')
	replies=(
		"$want"
		$'Here it is:\n\n'"$want"
		$'```\n'"$want"$'\n```'
		$'~~~Python\n'"$want"$'\n~~~'
		$'```py\r\ndef add(a, b):\r\n    return a + b\r\n```\r\n'
		$'Sure: ```python\n'"$want"$'\n``` and that is all.'
		$'```python\n'"$want"$'```\nIt adds.'
		$'```python\n'"$want"
		$'<answer>\n```python\n'"$want"$'\n```\n</answer>'
		$'1. Write it:\n\n   > ```python\n   > def add(a, b):\n   >     return a + b\n   > ```'
		$'````markdown\n```python\n'"$want"$'\n```\n````'
		$'```sh\npip install x\n```\n```python\n'"$want"$'\n```\n```python\nprint(add(1, 2), add(3, 4), add(5, 6), add(7, 8))\n```\n```\n3\n```'
		$'Wrong:\n```python\ndef add(a, b):\n    return a - b\n```\nRight:\n```python\n'"$want"$'\n```'
		$'<think>\n```python\ndef add(a, b): return "a draft that is longer than the answer"\n```\n</think>\n'"$want"
		$'A draft: x = 1\n</think>\n'"$json"
		$'```json\n'"$json"$'\n```'
		"Here you go: $json Enjoy."
		"$(jq -cn --arg code "$(fenced "$want" | tail -n +2)" '{$code, imports: []}')"
	)
	model "${replies[@]}"
	for reply in "${replies[@]}"; do
		echo "reply: $reply"
		expect 0 llm-gen --raw 'write add(a, b)'
		[[ $output == "$want" ]]
	done
}

@test "code that holds a fence, a thinking tag or a 'code' key is not mistaken" {
	codes=($'print("</think>")' $'x = {"code": "1", "prefix": "a"}\nprint(x)' $'print("```")')
	model "$(fenced "${codes[0]}")" "${codes[0]}" "$(fenced "${codes[1]}")" "${codes[1]}" "$(fenced "${codes[2]}")" "${codes[2]}"
	for n in 0 0 1 1 2 2; do
		expect 0 llm-gen --raw task
		[[ $output == "${codes[n]}" ]]
	done
}

@test "a reply with no usable code is an error that still counts" {
	replies=('I cannot help with that.' '' '{"prefix": "x", "imports": "", "code": " "}'
		$'{"prefix": "x", "code": "a = 1\nprint(a)' $'```sh\nrm -r x\n```')
	model "${replies[@]}" '<think>x = 1'
	for _ in "${replies[@]}"; do
		fails no_code "the reply" llm-gen task
		holds '.attempt == 1 and .usage.calls == 1 and .solution == null'
	done
	fails reply_cut_off "still thinking" llm-gen task
}

@test "a retry carries the task, the last program, clipped output and the reason, and drops what is stale" {
	model "$(fenced 'print("first")' sh)" "$(fenced 'echo second' sh)"
	llm-gen --file run.sh <<<'{"task": "the {{task}}", "files": [{"path": "data", "text": "private"}], "mine": 1}' |
		jq '.result = {command: ["x"], status: "exited", exit_code: 3, stdout: ("HEAD" + "x" * 100000 + "TAIL"), stderr: "oops"}
			| .verdict = {explanation: "too long"} | .written = [] | .fetched = []' >failed.json
	expect 0 llm-gen <failed.json
	holds '.attempt == 2 and .usage.calls == 2 and .mine == 1 and .solution.command == ["bash", "run.sh"]
		and .files == [{path: "data", text: "private"}, {path: "run.sh", text: "echo second\n"}]
		and ([.result, .verdict, .written, .fetched] | all(. == null))'
	text=$(prompt 2)
	[[ $text == *"data (7 bytes)"*"the {{task}}"*'print("first")'*"status 3"*HEAD*TAIL*oops*"too long"* ]]
	[[ $text != *private* && ${#text} -lt 18000 ]]
}

@test "the model is told when it repeats itself" {
	model "$(fenced 'print(1)')"
	llm-gen task | llm-gen | llm-gen >/dev/null
	[[ $(prompt 2) != *"more than once"* && $(prompt 3) == *"more than once"* ]]
}

@test "a 300 kB task reaches the model whole" {
	model "$(fenced 'print(1)')"
	expect 0 llm-gen < <(jq -n '{task: ("word " * 60000)}')
	requests '.[0].body.messages[-1].content | contains("word " * 60000)'
}

@test "--dry-run prints the request, sends nothing and shows no key" {
	model unused
	expect 0 llm-gen --dry-run --base-url "http://user:hidden@127.0.0.1:$port/v1?key=hidden" task
	holds '.model == "m" and (.messages[-1].content | contains("task"))'
	[[ $output$stderr != *hidden* && $output$stderr != *"$OPENAI_API_KEY"* ]]
	requests 'length == 0'
}

@test "prompts, schemas and languages can be overridden, as Windows saves them too" {
	mkdir -p "$SBX_CONFIG_DIR"/{prompts,schemas}
	printf '\xef\xbb\xbfDo {{task}} in {{language}}.\r\n{{#reason}}\r\nNever.\r\n{{/reason}}\r\n' >"$SBX_CONFIG_DIR/prompts/solve-user.md"
	echo '{"type": "object"}' >"$SBX_CONFIG_DIR/schemas/solve.json"
	echo '{"perl": {"title": "Perl", "file": "a.pl", "command": ["perl", "{file}"]}}' >"$SBX_CONFIG_DIR/languages.json"
	program_from "$(fenced 'print 1;' perl)" --language perl
	holds '.solution.command == ["perl", "a.pl"]'
	requests '.[0].body | .messages[1].content == "Do write add(a, b) in Perl.\n"
		and .response_format.json_schema.schema == {type: "object"}'
	echo '{{tsak}}' >"$SBX_CONFIG_DIR/prompts/solve-user.md"
	fails invalid_config "no value {{tsak}}" llm-gen task
	echo '{' >"$SBX_CONFIG_DIR/schemas/solve.json" && rm "$SBX_CONFIG_DIR/prompts/solve-user.md"
	fails invalid_config "solve.json' is malformed" llm-gen task
}

@test "a missing task or an unknown language is named" {
	fails missing_field "there is no task" llm-gen <<<'{}'
	fails usage "put quotes" llm-gen two words
	fails unsupported "no language 'cobol'" llm-gen --language cobol task
}

@test "a language names the programs that it needs, each with its package" {
	mkdir -p "$SBX_CONFIG_DIR"
	entry='{perl: {file: "a.pl", command: ["perl", "{file}"], needs: {perl: $package}}}'
	jq -n --argjson package '"perl"' "$entry" >"$SBX_CONFIG_DIR/languages.json"
	program_from "$(fenced 'print 1;' perl)" --language perl
	jq -n --argjson package 5 "$entry" >"$SBX_CONFIG_DIR/languages.json"
	fails invalid_config "'perl.needs.perl' must be a string" llm-gen --language perl task
}
