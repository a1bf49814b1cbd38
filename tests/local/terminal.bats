# sbx-exec --tty.  terminal.py plays the user, at a real terminal.
load ../image/image

user() {
	ulimit -c 0
	python3 -I -S "$TESTS/local/terminal.py" "$1"
}

@test "a shell has job control, Ctrl-C, the user's terminal type, and an exit status" {
	new_box && user shell
}

@test "the window's size follows, and every byte passes in both directions" {
	new_box && user window && user every_byte
}

@test "the guest's terminal is its own, and it holds no other descriptor" {
	new_box && user apart
}

@test "a signal puts the terminal back and kills the command" {
	new_box && user signals
}

@test "a timeout, a dying guest, an error and a deleted sandbox put the terminal back" {
	new_box && user endings
}

@test "modes are reset however the guest spelled them, and however slow the terminal is" {
	new_box && user modes && user slow_terminal
}

@test "a tilde gets the user out of a guest that stalls" {
	new_box && user tilde
}

@test "suspending puts the terminal back, and continuing takes it again" {
	hash dash || lacking dash
	new_box && user suspend && user inside_a_script
}

@test "a guest that floods is made to wait, and can be interrupted" {
	new_box && user flood
}

@test "when a record is piped in, the keys come from the terminal" {
	new_box && user piped_record
}

@test "input that is not a terminal is typed, and its end reaches every reader" {
	new_box
	expect 4 sbx-exec -t -s box <<<$'echo $((6 * 7))\n(exit 4)'
	[[ $output == *$'42\r\n'* ]]
	printf '~.\nno newline' >keys
	expect 0 sbx-exec -t -s box --stdin keys -c 'cat >first; cat; stty size'
	[[ $output == *$'24 80\r' && $(guest 'cat first') == "$(<keys)" ]]
	seq 50000 >keys
	sbx-exec -t -s box --stdin keys -c 'cat >copy' >/dev/null
	guest 'cat copy' | cmp - keys
}

@test "all output arrives, even if it is read long after the command has ended" {
	new_box
	sbx-exec -t -s box -c 'seq 12000; touch ended' | { eventually guest 'test -e ended' && tr -d '\r'; } | cmp - <(seq 12000)
}

@test "a job under nohup outlives its terminal" {
	new_box
	mark=$(marker)
	sbx-exec -t -s box -c "trap '' HUP; sleep $mark &"
	eventually is_sleeping "$mark"
}

@test "--new, --put, --env, --cwd and -i work with --tty" {
	needs_sandbox
	mkdir sub && echo put >sub/file
	TERM=mine expect 0 sbx-exec -t --new --put sub --cwd sub --env TERM=other -c 'echo $(cat file) $TERM'
	[[ $output == $'put other\r' ]]
	expect 0 setsid -w sbx-exec -t --new -i cat a <<<'{"files": [{"path": "a", "text": "b"}], "exec": {"timeout": 0.001}}'
	[[ $output == b ]]
	no_sandboxes
	for option in -j2 --jq=. --warm --vet; do
		expect 125 sbx-exec -t --new -i "$option"
		[[ $stderr == *"--tty cannot be used with"*"${option%[2=]*}"* ]]
	done
}

@test "an image without bash gets sh" {
	needs_sandbox
	busybox_root root
	expect 3 sbx-exec -t --new --image root <<<'test -t 0 && echo "[$0]" && exit 3'
	[[ $output == *'[/bin/sh]'* ]]
}

@test "when the guest has taken every terminal, another is refused" {
	new_box
	guest "{ python3 -I -S -c 'import os, time; [os.openpty() for _ in range(64)]; print(flush=True); time.sleep(600)' & } | head -n 1"
	expect 125 sbx-exec -t -s box true
	[[ $stderr == *'no terminal is free'* ]]
}
