# What a model gets from each tool of sbx-mcp.
load mcp

PNG=iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==

@test "a command's streams and its ending are shown" {
	connect_to --env WORD=given
	call run_command '{"command": "cat; pwd; echo $WORD", "stdin": "é\n", "cwd": "/tmp", "timeout": null}'
	[[ $text == $'é\n/tmp\ngiven\n[exit status 0]' ]]
	call_fails $'out\n[stderr]\n\\u001b[31merr\n[exit status 3]' \
		run_command '{"command": "printf out; printf \"\\033[31merr\" >&2; exit 3"}'
	call_fails 'killed by signal 11' run_command '{"command": "kill -SEGV $$"}'
	call_fails 'killed at its timeout' run_command '{"command": "sleep 600", "timeout": 0.1}'
	call run_command '{"command": "true", "cwd": ""}'
	[[ $text == '[exit status 0, no output]' ]]
	hang_up
}

@test "a guest that floods gives a result that suits a model" {
	connect_to
	shell 'seq 1000000; seq 1000000 >&2'
	[[ $text =~ ^$'1\n2\n'.*'bytes omitted'.*$'1000000\n[stderr]\n1\n'.*'bytes omitted'.*1000000$ ]]
	((${#text} < 33000))
	shell 'head -c 9000000 /dev/zero'
	[[ $text == *'binary data'* ]]
	((${#text} < 500))
	shell 'tr "\0" "\1" </dev/zero | head -c 9000000'
	((${#text} < 21000))
	shell 'mkdir many && cd many && seq 10000 12999 | xargs touch'
	call list_files '{"path": "many"}'
	[[ $text == '10000  (0 bytes)'*' more entries; '* ]]
	((${#text} < 17000))
	hang_up
}

@test "files are written, listed and read as they are" {
	connect_to
	call list_files
	[[ $text == '[the directory is empty]' ]]
	write 'd/a *.txt' $'é\r\n\ttwo\nthree'
	[[ $text == 'Wrote 14 bytes to d/a *.txt.' ]]
	call read_file '{"path": "/workspace/d/a *.txt"}'
	[[ $text == $'é\r\n\ttwo\nthree' ]]
	call read_file '{"path": "d/a *.txt", "offset": 2, "limit": 1}'
	[[ $text == $'\ttwo\n[lines 2 to 2 of 3; for more, give offset 3]' ]]
	call_fails 'ends at line 3' read_file '{"path": "d/a *.txt", "offset": 4}'
	shell $'cd d; mkdir e; ln -s e f; mkfifo g; touch "h\ni"'
	call list_files '{"path": "d/"}'
	[[ $text == $'a *.txt  (14 bytes)\ne/\nf -> e\ng  (special file)\n"h\\ni"  (0 bytes)' ]]
	call_fails 'use list_files' read_file '{"path": "d"}'
	call_fails 'special file' read_file '{"path": "d/g"}'
	call_fails "'d/a*'" read_file '{"path": "d/a*"}'
	call_fails "'/usr/a': Read-only file system" write_file '{"path": "/usr/a", "content": ""}'
	hang_up
}

@test "a long file comes in pages, an image as an image, and other data not at all" {
	connect_to
	shell "seq 10000 19999 >lines; printf %099999d 1 >wide; truncate -s 1T huge; truncate -s 9 data
		printf 'caf\\351' >latin; echo $PNG | base64 -d | tee large >dot; truncate -s 4M large
		{ head -c 16 dot; printf '\\0\\0\\40\\0'; tail -c +21 dot; } >long"
	call read_file '{"path": "lines"}'
	[[ $text == $'10000\n'*$'\n15460\n[lines 1 to 5461 of 10000; for more, give offset 5462]' ]]
	call read_file '{"path": "lines", "offset": 5462}'
	[[ $text == $'15461\n'*$'\n19999\n[lines 5462 to 10000 of 10000]' ]]
	call read_file '{"path": "wide"}'
	[[ $text == 0*'bytes omitted'*01 ]]
	call read_file '{"path": "latin"}'
	[[ $text == caf*'not UTF-8'* ]]
	call read_file '{"path": "dot"}'
	holds --arg data "$PNG" '.result.content[1] == {type: "image", mimeType: "image/png", $data}'
	call_fails '3 MiB' read_file '{"path": "large"}'
	call_fails '8000 pixels' read_file '{"path": "long"}'
	call_fails 'over 16 MiB' read_file '{"path": "huge"}'
	call_fails 'neither text nor an image' read_file '{"path": "data"}'
	hang_up
}

@test "no argument becomes an option, a record's key or a path of the host" {
	echo secret >host.txt
	connect_to
	for path in --to=out -shost.txt - '$(touch out)'; do
		write "$path" inside
		call read_file "{\"path\": \"$path\"}"
		[[ $text == inside ]]
	done
	call_fails 'No such file' read_file "{\"path\": \"$PWD/host.txt\"}"
	call_fails 'No such file' check_program "{\"path\": \"--to=out\", \"tests\": \"$PWD/host.txt\"}"
	call_fails 'exit status' run_command '{"command": "--put=host.txt"}'
	call run_command '{"command": "cat", "stdin": "host.txt"}'
	[[ $text == host.txt* ]]
	for key in sandbox files sbx_packages env net mount _meta; do
		call_fails "there is no argument '$key'" run_command "{\"command\": \"true\", \"$key\": \"x\"}"
	done
	call_fails "no argument 'cases[0].hidden'" check_program \
		'{"path": "a", "cases": [{"stdin": "", "stdout": "", "hidden": true}]}'
	[[ $(ls) == host.txt ]]
	hang_up
}

@test "the options reach the sandbox and those of a check, and the model hears of them" {
	mkdir -m 755 shared
	echo 7 >shared/n
	chmod 644 shared/n
	connect_to -s box --mount shared --env 'KEY=a secret' --label a=b --procs 300 --disk 20M --allow a.example
	echo '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}' >&7
	read -r -t 120 line <&8
	[[ $line == *'HTTPS: a.example. '*"read-only:\\n$PWD/shared\""* && $line != *secret* ]]
	no_sandboxes
	write -a.sh "cat $PWD/shared/n; echo \$KEY"
	expect 0 sbx-list --label a=b
	holds '.sandbox | .id == "local:box" and .allow == ["a.example"] and .limits.procs == 300'
	call check_program '{"path": "-a.sh", "cases": [{"stdin": "", "stdout": "7 a secret"}]}'
	hang_up
}

@test "a program is checked on cases, and the sandbox is left as it was" {
	connect_to
	write half.sh 'read n; . ./lib/divide.sh; touch litter'
	write lib/divide.sh 'echo $((n / 2)).001'
	files='"path": "/workspace/half.sh", "other_files": ["./lib/divide.sh"]'
	cases='"cases": [{"stdin": "4", "stdout": "2"}, {"stdin": "6", "stdout": "3"}]'
	call check_program "{$files, $cases, \"tolerance\": 0.01}"
	[[ $text == $'PASSED\nall 2 cases passed' ]]
	call_fails $'FAILED\n2 of 2 cases failed' check_program "{$files, $cases}"
	[[ $text == *2.001*'[failed cases: 1 (wrong_answer), 2 (wrong_answer)]' ]]
	call_fails "give either 'cases' or 'tests'" check_program "{$files}"
	call_fails "give 'cases'" check_program "{$files, \"tests\": \"t.sh\"}"
	shell 'test ! -e litter'
	hang_up
}

@test "a check gets the very files that were named" {
	connect_to
	shell 'printf "\351" >data; echo "wc -c <data" >size.sh; echo other >/tmp/data'
	files='"path": "size.sh", "other_files": ["data", "size.sh"'
	call check_program "{$files], \"cases\": [{\"stdin\": \"\", \"stdout\": \"1\"}]}"
	call_fails "two files would both be 'data'" \
		check_program "{$files, \"/tmp/data\"], \"cases\": [{\"stdin\": \"\", \"stdout\": \"6\"}]}"
	hang_up
}

@test "only an option shows a toolchain of the host, and never the name of a program" {
	chmod 755 "$scratch" "$HOME"
	(umask 22 && mkdir -p "$HOME"/ruby/{bin,lib/ruby})
	printf '#!/bin/sh\necho private\n' >"$HOME/ruby/bin/ruby" && chmod 755 "$HOME/ruby/bin/ruby"
	PATH=$HOME/ruby/bin:$PATH
	check='{"path": "a.rb", "cases": [{"stdin": "", "stdout": "private"}]}'
	connect_to --toolchain ruby
	write a.rb 'puts 1'
	call check_program "$check"
	hang_up
	connect_to
	write a.rb 'puts 1'
	call_fails '' check_program "$check"
	hang_up
}

# bats test_tags=slow
@test "a program is checked on a suite" {
	needs_pytest
	connect_to
	write src/calc.py 'def add(a, b): return a - b'
	write test_calc.py $'from src.calc import add\ndef test_add(): assert add(2, 3) == 5'
	call_fails 'assert -1 == 5' check_program '{"path": "src/calc.py", "tests": "test_calc.py"}'
	write src/calc.py 'def add(a, b): return a + b'
	call check_program '{"path": "src/calc.py", "tests": "test_calc.py"}'
	[[ $text == PASSED* ]]
	hang_up
}
