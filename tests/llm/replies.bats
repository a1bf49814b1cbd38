# From a model's reply to a running program.  ../unit/replies.bats has many more examples of replies.
load ../helpers/common

@test "llm-gen reads a reply with the record's language and task, and looks for tests under --write-tests" {
	model $'```c\nint x; /*\n```\n*/\n```' \
		"$(fenced 'def add(a, b): return a + b')"$'\n'"$(fenced $'from main import add\ndef test_add(): assert add(1, 2) == 3')"
	expect 0 llm-gen --raw <<<'{"task": "t", "language": "c"}'
	[[ $output == $'int x; /*\n```\n*/' ]]
	expect 0 llm-gen --raw 'write add(a, b)'
	[[ $output == 'def add(a, b): return a + b' ]]
	expect 0 llm-gen --raw --write-tests 'write add(a, b)'
	[[ $output == $'from main import add\ndef test_add(): assert add(1, 2) == 3' ]]
}

@test "a program in a package imports from it, and from its own directory" {
	needs_sandbox
	mkdir pkg && echo 'X = 1' >pkg/util.py
	model "$(fenced $'from .util import X\nprint(X, __name__)')" \
		"$(fenced $'import util\nfrom pkg.util import X\nprint(X + util.X)')"
	expect 0 sbx-loop --json --no-judge --attempts 1 --put pkg --file pkg/new.py task
	holds '.result.stdout == "1 __main__\n"'
	expect 0 sbx-loop --json --no-judge --attempts 1 --put pkg --file pkg/new.py task
	holds '.result.stdout == "2\n"'
}

# imports_pass OPTION...: whether the import check alone accepts the model's next program.
imports_pass() {
	llm-gen "$@" task | sbx-put -i -s box | sbx-exec -i -s box --imports >checked.json || return
	jq -e '.result.exit_code == 0' checked.json
}

@test "the import check passes over an include in a comment, and finds a missing one" {
	new_box
	guest 'command -v cc' || lacking cc
	model "$(fenced $'/*\n#include <absent.h>\n*/\n#include <stdio.h>\nint main(void) { puts("ran"); }' c)" \
		"$(fenced $'#include <absent.h>\nint main(void) {}' c)"
	imports_pass --language c
	expect 0 sbx-exec -i -s box --raw <checked.json
	[[ $output == ran ]]
	refute imports_pass --language c
	grep -q 'absent.h: No such file' checked.json
}

@test "the import check runs no Python module" {
	new_box
	guest 'for name in helper ast importlib; do echo "open(\"touched\", \"w\")" >$name.py; done'
	model "$(fenced 'import helper')" "$(fenced $'import json\nimport absent')"
	imports_pass
	refute imports_pass
	grep -q "No module named 'absent'" checked.json
	guest 'test ! -e touched'
}

@test "the import check runs no JavaScript module" {
	new_box
	guest 'command -v node' || lacking node
	guest 'echo "require(\"fs\").writeFileSync(\"touched\", \"\")" >helper.js'
	model "$(fenced 'const helper = require("./helper");' js)"
	imports_pass --language js
	guest 'test ! -e touched'
}

@test "a table of languages from the first release still works" {
	needs_sandbox
	mkdir -p "$SBX_CONFIG_DIR" pkg
	jq -n '{python: {command: ["python3", "-u", "{file}"], imports: "^import ", imports_end: "^#",
		defines: "^(def) +([a-z]+)", code: "^[a-z]", check: ["sh", "-c", "cat >seen"]}}' >"$SBX_CONFIG_DIR/languages.json"
	model "$(fenced $'import os\n# End.\nimport pkg\nprint(open("seen").read())')"
	expect 0 sbx-loop --json --no-judge --put pkg --file new.py task
	holds '.result.stdout == "import os\n"'
	expect 0 llm-gen --file pkg/new.py task
	holds '.solution.command == ["python3", "-u", "pkg/new.py"]'
}

@test "a mistake in a language's syntax is named" {
	mkdir -p "$SBX_CONFIG_DIR"
	echo '{"python": {"syntax": {"strings": [{"open": "<", "lines": true}]}}}' >"$SBX_CONFIG_DIR/languages.json"
	fails invalid_config "'python.syntax.strings[0]' needs 'close'" llm-gen --base-url http://127.0.0.1:1 --model m --dry-run task
}
