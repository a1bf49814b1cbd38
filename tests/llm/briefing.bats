# What the prompt tells the model about its sandbox and its files.
load ../helpers/common

setup() { enter_scratch && needs_sandbox; }

make_checkout() {
	mkdir -p .git/hooks src/pkg docs node_modules/left
	touch .git/hooks/{1..80}.sample docs/{100..400}.md node_modules/left/pad.js
	echo 'KEY=private' >.env
	echo 'print("util")' >src/pkg/util.py
	echo 'the old plot' >plot.py
}

@test "the model is told the files, what to make, what is installed, the hosts and its input" {
	make_checkout
	model "$(fenced 'open("plot.png", "w")')"
	options=(--no-judge --put . --file plot.py --get plot.png --to ../out --setup 'true pip install matplotlib'
		--allow api.example.org --env MODE=hush --mount "$TESTS/fakes" --log log)
	record='{"task": "draw", "exec": {"stdin": "17 23\n"}, "files": [{"path": "given.csv", "text": "a"}]}'
	sbx-loop "${options[@]}" --dry-run <<<"$record" >"$scratch/dry"
	expect 0 sbx-loop "${options[@]}" <<<"$record"
	text=$(prompt 1)
	for wanted in '- src/pkg/util.py (14 bytes)' '- given.csv' 'must write: plot.png' 'pip install matplotlib' \
		api.example.org '17 23' 'the old plot' MODE "$TESTS/fakes" '- and 153 more'; do
		[[ $text == *"$wanted"* ]]
	done
	for unwanted in .git node_modules .env private hush log/ 'print("util")' 'no network' 'Nobody is there'; do
		[[ $text != *"$unwanted"* ]]
	done
	requests --slurpfile dry "$scratch/dry" 'map(.body) == $dry'
}

@test "--dry-run prints the very request under --tests and --peek too, and makes no sandbox" {
	needs_pytest
	echo 'def test_a(): pass' >test_a.py && seq 3 >numbers
	model "$(fenced pass)"
	options=(--tests test_a.py --put numbers --peek --net open task -- word)
	sbx-loop -b daytona --dry-run "${options[@]}" >"$scratch/dry"
	expect 0 sbx-loop "${options[@]}"
	requests --slurpfile dry "$scratch/dry" 'map(.body) == $dry'
	[[ $(prompt 1) == *"numbers (6 bytes)"* && $(prompt 1) == *"network can be reached"* ]]
}

@test "in a pipeline, the record tells the model of the files and the hosts" {
	make_checkout
	expect 0 sh -c 'sbx-create --allow api.example.org | sbx-put . | llm-gen --dry-run --jq ".messages[].content"' <<<'{"task": "t"}'
	[[ $output == *api.example.org*"- src/pkg/util.py"* && $output != *.git* ]]
}

@test "the log and what is excluded reach neither the sandbox nor the model" {
	mkdir data && touch data/{kept,answers}
	model "$(fenced 'find . -type f | sort' sh)"
	expect 0 sbx-loop --json --no-judge --language shell --put . --exclude data/answers --log ./log/ task
	holds '.result.stdout == "./data/kept\n./main.sh\n"'
	[[ $(prompt 1) != *answers* ]]
}

@test "a setup's credentials are not sent to the model" {
	export MY_TOKEN=from-the-environment
	for line in 'pip install -i https://me:hu@nter2@index.example/simple keyring' 'HF_TOKEN=hunter2 pip install keyring' \
		'pip install -i https://me:hun/ter2@index.example keyring' 'get --password hunter2; pip install keyring' 'get --api-key="hun ter2" keyring' \
		'curl -H "Authorization: Bearer hunter2" keyring' 'curl -u me:hunter2 keyring' \
		'curl "https://a.example/x?access_token=hunter2" keyring' "echo $MY_TOKEN >f; pip install keyring"; do
		expect 0 llm-gen --dry-run --setup "$line" task
		[[ $output == *keyring* && $output != *ter2* && $output != *"$MY_TOKEN"* ]]
	done
	line='pip install --user tiktoken==0.7 keyring passlib git+https://a.example/b.git@v1 && npm i @a/b'
	expect 0 llm-gen --dry-run --setup "$line" task
	[[ $output == *"$line"* ]]
}

@test "the judge is told the program's input" {
	model "$(fenced 'print(input())')" "$FINISH"
	expect 0 sbx-loop <<<'{"task": "echo", "exec": {"stdin": "given\n"}}'
	[[ $(prompt 2) == *$'<stdin>\ngiven\n</stdin>'* ]]
}

@test "a further task on a solved record is not presented as a failure, until an attempt at it fails" {
	model "$(fenced 'print("first")')" 'I need to think.' "$(fenced 'exit(3)')" "$(fenced 'print("second")')"
	sbx-loop --json --no-judge 'the first task' | jq '.task = "the second task"' >next.json
	expect 0 sbx-loop --no-judge <next.json
	for n in 2 3; do
		[[ $(prompt $n) == *"the second task"*'print("first")'* && $(prompt $n) != *@(not solve|corrected|status 0)* ]]
	done
	[[ $(prompt 2) != *"went wrong"* && $(prompt 4) == *"did not solve"*"exit(3)"*corrected* ]]
}

@test "a check's input may be hidden tests, so a model sees it only if the check just runs the program" {
	needs_sandbox
	model "$(fenced 'x = 1')" "$FINISH"
	record='{"task": "t", "exec": {"command": ["python3", "-"], "stdin": "import main; canary = 1"}}'
	expect 0 sbx-loop --judge <<<"$record"
	requests 'length == 2 and (tostring | contains("canary") | not)'
	expect 0 llm-gen --dry-run --check 'python3 main.py.test' <<<"$record"
	[[ $output != *canary* ]]
	expect 0 llm-gen --dry-run --check 'python3 main.py | grep 1' <<<"$record"
	[[ $output == *canary* ]]
}
