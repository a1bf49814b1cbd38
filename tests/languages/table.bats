# The table of languages: the commands that come from it, and the user's own entries.
load languages

override() {
	mkdir -p "$SBX_CONFIG_DIR" && echo "$1" >"$SBX_CONFIG_DIR/languages.json"
}

@test "every language is found by its file, and the model is shown a short command" {
	local file
	for file in $($JQ -r '.[].file' "$BUILD/share/sbx/languages.json"); do
		expect 0 llm-gen --base-url http://127.0.0.1:1 --model m --dry-run --file "$file" task
		[[ $stderr != *warning* && $output =~ run\ with:\ ([^\\]*)\\n ]]
		[[ ${BASH_REMATCH[1]} == *" $file"* && ${#BASH_REMATCH[1]} -lt 60 && ${BASH_REMATCH[1]} != */tmp/* ]]
	done
}

@test "one command builds and runs, with any file name and arguments, and cases build only once" {
	needs_sandbox
	override '{"copy": {"file": "a.copy", "run": ["sh", "{build}/made"],
		"build": ["sh", "-c", "cat; echo noise; cat \"$0\" >>\"$1\"", "{file}", "{build}/made"]}}'
	model "$(fenced 'read -r line; echo "$line $1"' copy)"
	llm-gen --language copy --file "-it's \$(a) b" --arg 'x  y' task >record
	expect 0 sbx-exec --new < <($JQ '.exec.stdin = "in\n"' record)
	holds '.result | .stdout == "in x  y\n" and .stderr == "noise\n"'
	one_case one 'one x  y' && cp cases/1.in cases/2.in && cp cases/1.out cases/2.out
	expect 0 sbx-check --cases cases --compare exact <record
}

@test "a user's command, and a released record's, is not bypassed by the shipped build" {
	needs_sandbox
	one_case '' theirs
	expect 0 sbx-check --cases cases <<<'{"solution": {"language": "c", "file": "main.c", "command": ["echo", "theirs"]}}'
	override '{"c": {"command": ["cat", "{file}"]}, "mine": {"file": "a.ts", "endings": [".ts"], "command": ["cat", "{file}"]}}'
	expect 0 sbx-check --cases cases < <(program main.c theirs)
	expect 0 sbx-check --cases cases < <(program main.ts theirs)
	expect 0 llm-gen --base-url http://127.0.0.1:1 --model m --dry-run --language c task
	[[ $output == *'run with: cat main.c'* ]]
}

@test "a language that a user added before it was shipped keeps its own head" {
	override '{"go": {"file": "a.go", "command": ["go", "run", "{file}"], "head": ["^//go:", "^package "]}}'
	model "$(fenced 'package main' go)"
	expect 0 llm-gen --language go task
	holds '.files[0].text == "package main\n" and .solution.command == ["go", "run", "a.go"]'
}

@test "a retry names the command in short" {
	needs perl
	model "$(fenced 'exit 3;' perl)" "$(fenced 'print 1;' perl)"
	expect 0 sbx-loop --no-judge --language perl task
	[[ $(prompt 2) == *'The command `perl main.pl`'* ]]
}

@test "a mistake in a language's commands or toolchain is named" {
	override '{"a": {"file": "a", "command": ["a"], "build": ["a"]}, "b": {"file": "b", "run": ["b"], "toolchain": [{"show": []}]}}'
	fails invalid_config "'a' has 'build', so it needs 'run'" sbx-create --toolchain a
	fails invalid_config "'b.toolchain[0]' needs 'programs'" sbx-create --toolchain b
}
