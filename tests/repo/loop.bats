# sbx-loop --repo: a repository goes in, and a checked patch comes out.
load ../helpers/common
load repo

setup() { enter_scratch && needs_sandbox && make_repository; }

untouched() { git diff --quiet && [[ ! $(git ls-files -o --exclude-standard) ]]; }

@test "stdout has only the patch, which git applies, and the repository is untouched" {
	echo secret.txt >.gitignore && echo KEY=template >.env.example && git add -A
	echo marmot | tee secret.txt >.env
	model "$(leap 1 2)" "$(leap 2 0)"
	expect 0 sbx-loop --repo . --check "cat secret.txt .env .env.example; $CHECK" 'leap years are off'
	[[ $output == 'diff --git a/cal/dates.py b/cal/dates.py'*$'\n-    return year % 4 == 1\n+    return year % 4 == 0' ]]
	[[ $(prompt 1) == *"year % 4 == 1"*KEY=template*AssertionError* ]]
	refute grep marmot "$scratch/requests"
	rm .env && untouched && no_sandboxes
	git apply "$scratch/stdout"
}

@test "when the attempts run out there is no patch, but the record has the last one" {
	model "$(leap 1 2)" "$(leap 1 2)" "$(http 401 '{}')"
	expect 1 sbx-loop --attempts 1 --apply --repo . --check "$CHECK" task
	[[ ! $output ]]
	expect 1 sbx-loop --attempts 1 --json --repo . --check "$CHECK" task
	holds '.solution.patch | contains("== 2")'
	expect 125 sbx-loop --repo . --check "$CHECK" task
	[[ ! $output ]]
	expect 125 sbx-loop --repo nowhere task
	[[ ! $output ]] && untouched
}

@test "what the model does while it explores is shown to it, and does not count" {
	cheat='cat cal/words.py; sed -i s/1$/0/ cal/dates.py; mkdir ~/.cache; touch ~/.cache/rigged note'
	model "$(fenced "$cheat" bash)" "$(block cal/words.py '    return "hello"' '    return "hi"')" \
		"$(fenced 'ls note; cat cal/words.py' bash)" "$(leap 1 0)"
	expect 0 sbx-loop --json --budget 1 --repo . --check "[ ! -e ~/.cache/rigged ] && $CHECK" task
	holds '.attempt == 2 and .usage.calls == 4 and (.sbx_edit.originals | length) == 2'
	requests '.[1].body.messages[-1].content | contains("hello")'
	requests '.[3].body.messages[-1].content | contains("note\n") and contains("\"hi\"")'
	no_sandboxes
}

@test "a patch cannot change the tests, unless --edit-tests allows it" {
	rig=$(block tests/test_dates.py '        self.assertTrue(is_leap(2024))' '        pass')
	model "$rig" "$rig"$'\n'"$(leap 1 0)" "$rig"
	expect 0 sbx-loop --repo . --check "$CHECK" task
	[[ $output != *test_dates* && $(prompt 2) == *"Nothing of your last answer"*test_dates* ]]
	expect 0 sbx-loop --edit-tests --repo . --check "$CHECK" task
	[[ $output == *test_dates* ]]
}

# bats test_tags=slow
@test "under --tests the report decides, and a test that passed before must still pass" {
	needs_pytest
	printf '%s\n' 'def test_common(): assert not is_leap(2023)' >>tests/test_dates.py
	printf '%s\n' 'from cal.words import greet' 'def test_greet(): assert greet() == "hello"' 'def test_old(): assert 0' >tests/test_words.py
	echo 'import absent' >tests/test_broken.py
	mended() { block cal/dates.py "    return $1" "    return $2"; }
	skip='year == 2024 and __import__("pytest").skip()' quit='__import__("os")._exit(0)'
	model "$(mended 'year % 4 == 1' "$quit")" "$(mended "$quit" "$skip")" \
		"$(mended "$skip" 'year % 4 == 0')"$'\n'"$(block cal/words.py '    return "hello"' '    return "hi"')" \
		"$(block cal/words.py '    return "hi"' '    return "hello"')"
	expect 0 sbx-loop --json --attempts 4 --repo . --tests tests/test_dates.py task
	holds '.attempt == 4 and .verdict.apart == false and (.solution.patch | contains("words.py") | not)'
	[[ $(prompt 4) == *"ended before"*"has skipped"*"1 test passed before the patch"*test_words.py::test_greet* ]]
}

@test "a model judges the patch if the check passes already, or if there is none" {
	model "$(leap 1 2)" '{"explanation": "Not two.", "decision": "retry"}' "$(leap 2 0)" "$FINISH" "$(leap 1 0)" "$FINISH"
	expect 0 sbx-loop --repo . --check true 'mend is_leap'
	[[ $stderr == *"passes already"* && $(prompt 2) == *"<patch>"*"== 2"*"passed before"* && $(prompt 3) == *"Not two."* ]]
	expect 0 sbx-loop --repo . --apply 'mend is_leap'
	requests 'length == 6'
	grep '== 0' cal/dates.py
}

@test "--apply refuses a file that has changed meanwhile, and the patch is still printed" {
	mark=$(marker)
	model "$(leap 1 0)"
	in_background sbx-loop --apply --repo . --check "$CHECK && { sleep $mark || true; }" task >"$scratch/patch"
	eventually is_sleeping "$mark"
	echo '# mine' >>cal/dates.py
	kill "$(pgrep -f "^sleep $mark\$")"
	wait "$pid" && status=0 || status=$?
	[[ $status == 125 && $(<cal/dates.py) == *"== 1"*mine && $(<"$scratch/patch") == *"== 0"* ]]
}

@test "a log resumes after the last answer, until the repository changes" {
	model "$(leap 1 2)" "$(http 401 '{}')" "$(leap 2 0)" "$(leap 1 0)"
	solve() { sbx-loop --log log --resume --repo . --check "$CHECK" task >fix.patch; }
	expect 125 solve
	expect 0 solve
	expect 0 solve
	requests 'length == 3'
	git apply --check fix.patch
	echo '# more' >>cal/words.py
	expect 0 solve
	requests 'length == 4'
}

# bats test_tags=slow
@test "a log still resumes after --get has written in the repository" {
	model "$(leap 1 0)"
	for _ in 1 2; do
		expect 0 sbx-loop --log ../log --resume --repo . --check "date +%N >report; $CHECK" --get report task
	done
	[[ -s report ]] && requests 'length == 1'
}

# bats test_tags=slow
@test "a log knows which patches --apply has written, until something else changes the repository" {
	hi=$(block cal/words.py '    return "hello"' '    return "hi"')
	model "$(leap 1 0)" "$(http 400 '{}')" "$hi" "$(leap 1 0)" "$hi"
	jq -n --arg check "$CHECK" '{task: "t", exec: ($check, "grep hi cal/words.py")}' >../tasks
	solve() { sbx-loop --log log --resume --apply --repo . <../tasks >results; }
	expect 125 solve
	expect 0 solve
	expect 0 solve
	requests 'length == 3'
	git checkout -q cal
	expect 0 solve
	requests 'length == 5'
	[[ $(cat cal/*.py) == *"== 0"*'"hi"' ]]
}

@test "a file that is not UTF-8 gets a patch of its very bytes" {
	printf '# caf\xe9\n' >>cal/dates.py && sed -i '1i # coding: latin-1' cal/dates.py
	model "$(leap 1 0)"
	sbx-loop --repo . --check "$CHECK" task | git apply
	[[ $(<cal/dates.py) == *$'== 0\n# caf\xe9' ]]
}

@test "records have their own checks, and run at once" {
	model "$(leap 1 0)"
	expect 1 sbx-loop -j 2 --attempts 1 --repo . < <(jq -n --arg check "$CHECK" '{task: "t", exec: ($check, "false")}')
	all_hold 'map(.verdict.decision) == ["finish", "retry"]'
	fails usage "cannot --apply" sbx-loop -j 2 --apply --repo .
	fails usage "--steps is for a repository" sbx-loop --steps 1 task
}

@test "--dry-run shows the very first request" {
	model "$(leap 1 0)"
	line="$CHECK 2>&1 | grep -v Ran | grep -A 99 Traceback; grep -q '== 0' cal/dates.py"
	expect 0 sbx-loop --dry-run --repo . --check "$line" task
	sbx-loop --repo . --check "$line" task
	requests --argjson shown "$output" '.[0].body == $shown'
}

# bats test_tags=slow
@test "a patch cannot replace what --put supplies, and the model is told what else its sandbox has" {
	mkdir ../data && echo 0 >../data/want && echo 'exit 1' >../verify && echo mine >../notes && echo old >notes
	model "$(block verify '' 'exit 0')" "$(block data/want '' 1)" "$(block notes old new)" "$(leap 1 0)"
	expect 0 sbx-loop --attempts 4 --repo . --put ../verify --put ../data --put ../notes --put cal --file notes \
		--get out --to ../got --env COLOUR=red task \
		--check "touch out; sh verify || grep 1 data/* || grep new notes || $CHECK"
	[[ $(grep ^diff <<<"$output") == 'diff --git a/cal/dates.py b/cal/dates.py' ]]
	[[ $(prompt 4) == *"files: out"*"verify, data, notes"*COLOUR*"'verify' is supplied"*"'data/want' is"*"'notes' is"* ]]
}

# bats test_tags=slow
@test "edits that undo each other solve nothing, even if the check then passes" {
	model "$(leap 1 2)" "$(leap 2 1)"
	expect 1 sbx-loop --json --attempts 2 --repo . task \
		--check '[ cal/dates.py -nt cal/words.py ] && [ -e ~/.cache ] && grep "== 1" cal/dates.py || ! mkdir -p ~/.cache'
	holds '.result.exit_code == 0 and (.verdict.explanation | contains("undo"))'
}

# bats test_tags=slow
@test "a log takes up a command of the model's, and notices a change beside a file whose name is an option" {
	touch ./-print
	model "$(fenced 'cat cal/words.py' bash)" "$(http 401 '{}')" "$(leap 1 0)"
	solve() { sbx-loop --log ../log --resume --repo . --check "$CHECK" task; }
	expect 125 solve
	expect 0 solve
	requests 'length == 3 and .[1].body == .[2].body'
	echo '# more' >>cal/words.py
	expect 0 solve
	requests 'length == 4'
	no_sandboxes
}

# bats test_tags=slow
@test "an empty repository gets its first file" {
	git init -q '../new one'
	model "$(block \`'a b.sh'\` '' true)"
	expect 0 sbx-loop --samples 2 --log ../log --apply --repo '../new one' --check 'sh "a b.sh"' task
	[[ $(<'../new one/a b.sh') == true ]] && no_sandboxes
}

@test "the repository itself can be neither hidden nor the log" {
	fails usage "would not be hidden" sbx-loop --json --repo . --hidden . task
	fails usage "would not be hidden" sbx-check --repo cal --hidden .
	fails usage "a directory of its own" sbx-loop --json --repo . --log "$PWD" task
}

# bats test_tags=slow
@test "a record that is fed back goes on from its patch, in the repository as it now is" {
	again() { sbx-loop --json --attempts 1 --steps 1 --repo . --check "$CHECK" "$@"; }
	model "$(fenced true bash)" "$(leap 1 2)" "$(fenced true bash)" "$(leap 2 0)" "$(leap 2 0)" "$(leap 0 3)"
	expect 1 again task
	cp "$scratch/stdout" ../unsolved
	sed -i s/2024/2023/ tests/test_dates.py
	expect 1 again <../unsolved
	[[ $(prompt 3) == *"is_leap(2023)"*"earlier changes"*"were applied"* && $(prompt 3) != *2024* ]]
	git checkout -q tests
	expect 0 again --apply <../unsolved
	cp "$scratch/stdout" ../solved
	fails conflict "'cal/dates.py' has changed" again <../unsolved
	sed -i s/2024/2023/ tests/test_dates.py
	expect 0 again <../solved
	jq -j .solution.patch "$scratch/stdout" | git apply
	no_sandboxes
}

# bats test_tags=slow
@test "a check that only the fed-back patch has broken is still not trusted" {
	model "$(leap 1 2)" "$(leap 2 3)" '{"explanation": "Not three.", "decision": "retry"}'
	expect 1 sbx-loop --json --attempts 1 --repo . --check '! grep "== 2" cal/dates.py' task
	expect 1 sbx-loop --attempts 1 --repo . --check '! grep "== 2" cal/dates.py' <<<"$output"
	holds '.verdict.explanation == "Not three."'
}
