# Today's sbx-loop resumes a --log of the released one, and pays for no answer twice.
load released

# interrupt_at COUNT ARG...: runs the released loop on the file "input", and kills it at that request.
interrupt_at() {
	in_background env PATH="$RELEASED/bin:$PATH" "$RELEASED/bin/sbx-loop" "${@:2}" <input
	within 60 requests "length == $1"
	kill -9 "$pid"
	eventually no_sandboxes
}

@test "a task resumes after its last answer, of the generator or of the judge" {
	touch input
	model "$(fenced 'print(1)')" '{"explanation": "Print 2.", "decision": "retry"}' HANG "$(fenced 'print(2)')" "$FINISH"
	interrupt_at 3 --log log task
	expect 0 sbx-loop --json --log log --resume task
	holds '.attempt == 2 and .usage.calls == 4 and .result.stdout == "2\n"'
	requests 'length == 5'
	[[ $(prompt 4) == *'Print 2.'* ]]
}

@test "a suite that the model wrote is not written again" {
	/usr/bin/python3 -c 'import pytest' || lacking pytest
	touch input
	model "$(fenced $'from f import f\ndef test_f(): assert f() == 1')" HANG "$(fenced 'def f(): return 1')"
	interrupt_at 2 --log log --write-tests --file f.py task
	expect 0 sbx-loop --json --log log --resume --write-tests --file f.py task
	holds '.usage.calls == 2 and .verdict.decision == "finish"'
	requests 'length == 3'
}

@test "a batch resumes its finished, begun and waiting tasks, whatever is in its resume key" {
	/usr/bin/python3 -c 'import pytest' || lacking pytest
	mkdir data docs && echo 1 | tee data/one table.csv mounted >docs/guide.md
	printf 'from f import f\ndef test_f(): assert f() == 1\n' >test_f.py
	jq -cn '"a", "b", "c", "d" | {task: ., id: .}' >input
	options=(--log log --tests test_f.py --file f.py --put data --put table.csv --peek --judge --attempts 2
		--timeout 50 -m other --temperature 0.5 --max-tokens 900 --language python --env "A=it's b" --memory 1G
		--disk 100M --procs 200 --mount mounted --setup 'echo made >made' --setup-net --allow example.test
		--docs docs --depth 1 --max-pages 5 --budget 2000 --get f.py --to out --label a=b --ttl 1h --retries 0)
	program=$(fenced 'def f(): return 1')
	model "$program" "$FINISH" "$program" HANG
	interrupt_at 4 -j 1 "${options[@]}"
	rm "$scratch/requests"
	model "$FINISH" "$program" "$FINISH" "$program" "$FINISH"
	expect 0 sbx-loop -j 1 "${options[@]}" <input
	all_hold 'map(.id) == ["a", "b", "c", "d"] and all(.verdict.decision == "finish" and .usage.calls == 2)'
	requests 'length == 5'
	expect 0 sbx-cache
	holds .sbx_setup
}

@test "a finished batch is not run again, however its options were spelled" {
	model ECHO
	jq -cn '"print(1)", "print(1)", "print(2)" | {task: .}' >input
	echo SBX_BACKEND=local >settings.env
	count=0
	for options in '--no-judge --debug' '--check true --model=a --net none -- x y' \
		'--no-judge -b local -mb --no-stream --quiet' '--no-judge --dotenv settings.env --timeout=9'; do
		read -ra words <<<"$options"
		released sbx-loop --log log -j 3 "${words[@]}" <input >first
		expect 0 sbx-loop --log log -j 2 "${words[@]}" <input
		all_hold --slurpfile first first '. == $first'
		requests "length == $((count += 3))"
	done
}
