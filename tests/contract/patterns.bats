# Patterns, and the files that sbx-exec --new copies out, as every backend must give them.
load backend

setup() { enter_backend; }

# matches PATTERN PATH...: checks that the pattern fetches just these paths, in this order.
matches() {
	expect 0 sbx-get -s box --to "$scratch/matched" -- "$1" &&
		[[ $($JQ -r '.fetched[].path' "$scratch/stdout") == "$(printf '%s\n' "${@:2}")" ]]
}

@test "a pattern matches as in the shell" {
	create -s box >/dev/null
	guest 'mkdir -p d/e .git; touch b.png a.png é.png .h.png ab.txt d/c.png d/e/f.png .git/g.png; ln -s . d/loop'
	matches '**/[cfg].png' d/c.png d/e/f.png
	matches '*/' d/
	[[ $SBX_BACKEND == local ]] || return 0 # The rest tests the host's side, and a cloud is slow.
	matches '*.png' a.png b.png é.png
	matches '?.png' a.png b.png é.png
	matches './[!aé].png' ./b.png
	matches '.*.png' .h.png
	matches 'd/*/c.png' d/loop/c.png
	matches '**/*.png' a.png b.png d/c.png d/e/f.png é.png
	matches '**/**/f.png' d/e/f.png
	matches "$(guest pwd)/d/../*.txt" "$(guest pwd)/d/../ab.txt"
	fails invalid_path "after a wildcard" sbx-get -s box '*/../a.png'
	fails file_not_found "nothing matches '*.jpg'" sbx-get -s box '*.jpg' 'a.*'
	holds '.fetched == [{path: "*.jpg", error: "file_not_found"}, {path: "a.png", size: 0, text: ""}]'
	expect 0 sbx-ls -s box 'a*'
	holds '.entries | map(.path) == ["a.png", "ab.txt"]'
}

@test "a literal name wins, and neither the record's paths nor sbx-rm take patterns" {
	create -s box >/dev/null
	guest 'mkdir "[id]" i; touch "a[1]" a1 b1 "[id]/x.js" i/y.js'
	matches 'a[1]' 'a[1]'
	matches 'b[1]' b1
	matches '[id]/*.js' '[id]/x.js'
	matches '[i]/*.js' i/y.js
	fails file_not_found 'b[1]' sbx-get <<<'{"sandbox": "box", "paths": ["b[1]"]}'
	fails file_not_found 'b*' sbx-rm -s box 'b*'
}

@test "matches keep their directories and names of any bytes, and are written through no link" {
	create -s box >/dev/null
	mkdir -p runs/{1,2} runs/$'-a \'b\'\n$(c)*\\\377' out elsewhere
	for run in runs/*; do echo "$run" >"$run/log"; done
	sbx-put -s box runs
	sbx-get -s box --to copy 'runs/*/log'
	diff -r runs copy
	[[ $(sbx-get -s box --raw 'runs/[12]/*') == $'runs/1\nruns/2' ]]
	ln -s ../elsewhere out/1
	fails invalid_path "out/1/log" sbx-get -s box --to out 'runs/*/log'
	[[ ! $(ls -A elsewhere) && -f out/2/log ]]
}

@test "the matches of a pattern share its --max-size" {
	create -s box >/dev/null
	guest 'truncate -s 40K a1 a2 a3 b1'
	fails too_large a3 sbx-get -s box --to out --max-size 100K 'a*' 'b*'
	[[ $(cd out && echo *) == 'a1 a2 b1' ]]
}

@test "sbx-exec --new --get copies into the record, into --to, or under --raw to here" {
	expect 0 sbx-exec --new --get '*.txt' -c 'echo one >a.txt'
	holds '.fetched == [{path: "a.txt", size: 4, text: "one\n"}] and .sandbox.deleted'
	[[ ! -e a.txt ]]
	expect 0 sbx-exec --new --get d --get b --to out -c 'mkdir d; echo two | tee b >d/a'
	holds '.fetched | map(.to) == ["out/d", "out/b"]'
	expect 0 sbx-exec --new --raw --get c -c 'echo three >c; echo said'
	[[ $output == said && $(cat out/d/a out/b c) == $'two\ntwo\nthree' ]]
}

@test "after a failed command, --get copies what there is and keeps the status" {
	expect 3 sbx-exec --new --get plot --get '*.png' --get log --to out -c 'echo why >log; exit 3'
	holds '.error == null and (.fetched | map(.error)) == ["file_not_found", "file_not_found", null]'
	[[ $(<out/log) == why && $stderr == *warning:*plot* ]]
	fails file_not_found plot sbx-exec --new --get plot true
	holds '.result.exit_code == 0 and .sandbox.deleted'
	expect 1 sbx-exec --new --require plot --get plot true
	holds '.error == null'
}
