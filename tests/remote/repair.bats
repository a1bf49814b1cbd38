# Repositories and suites on a cloud.
load fake
load ../repo/repo

setup() { enter_cloud; }

# bats test_tags=slow
@test "a repository is explored and repaired, and its ignored files stay at home" {
	make_repository && echo secret >.gitignore && echo marmot >secret
	model "$(fenced 'cat secret cal/words.py; touch left' bash)" "$(leap 1 2)" "$(leap 2 0)"
	expect 0 sbx-loop --repo . --check "[ ! -e secret ] && mkdir left && $CHECK" task
	[[ $output == 'diff --git'*'+    return year % 4 == 0' ]]
	requests '.[1].body.messages[-1].content | contains("hello") and (contains("marmot") | not)'
	live 0
}

# bats test_tags=slow
@test "a suite runs apart from the program" {
	needs_pytest
	printf 'from main import double\ndef test_it(): assert double(2) == 4\n' >test_it.py
	program() { jq -n --arg text "$1" '{files: [{path: "main.py", $text}], solution: {file: "main.py"}}'; }
	expect 0 sbx-check --tests test_it.py < <(program $'import os\ndef double(n): return 0 if os.path.exists("test_it.py") else 2 * n')
	holds .verdict.apart
	expect 1 sbx-check --tests test_it.py < <(program 'def double(n): return n')
	holds '.verdict.apart and (.result.stdout | contains("2 == 4"))'
	live 0
}
