# sbx-apply changes a directory wholly or not at all.
load checkout

# edits ORIGINALS FILES: prints a finished record.
edits() {
	echo "{\"verdict\": {\"decision\": \"finish\"}, \"sbx_edit\": {\"originals\": [$1]}, \"files\": [$2]}"
}

contents() {
	(cd d && find . -printf '%p %m\n' -type f -exec cksum {} \; | sort)
}

setup() {
	enter_scratch
	umask 022
	write d/run old && write d/old/gone x && write d/file x && write d/shown mine && chmod 750 d/run
	edits '{"path": "run", "text": "old\n", "mode": "755"}, {"path": "old/gone", "text": "x\n"},
		{"path": "file", "text": "x\n"}, {"path": "file/in/new"}, {"path": "last"}' \
		'{"path": "run", "text": "new\r\n", "mode": "755"}, {"path": "shown", "text": "stale"},
		{"path": "file/in/new", "base64": "AP8=", "mode": "6755"}, {"path": "last", "text": "'"$(printf %2000d 0)"'"}' >record
	before=$(contents)
}

@test "edits are written with their bytes and modes, and a second time changes nothing" {
	expect 0 sbx-apply d <record
	holds '.verdict.decision == "finish"'
	[[ $(cd d && find . -mindepth 1 -printf '%P %m\n' | sort | xargs) == 'file 755 file/in 755 file/in/new 755 last 644 run 750 shown 644' ]]
	[[ $(<d/run) == $'new\r' && $(<d/shown) == mine && $(base64 d/file/in/new) == AP8= ]]
	applied=$(snapshot d)
	expect 0 sbx-apply d <record
	[[ $(snapshot d) == "$applied" ]]
}

@test "an edit can change a mode alone" {
	expect 0 sbx-apply d < <(edits '{"path": "file", "text": "x\n", "mode": "644"}' '{"path": "file", "text": "x\n", "mode": "755"}')
	[[ -x d/file ]]
}

@test "a file that has changed, gone or appeared is a conflict" {
	cp -a d first
	for change in 'echo olx >d/run' 'echo >>d/old/gone' 'rm d/run' 'echo >d/last' 'mkdir d/last' 'mkfifo d/last'; do
		rm -r d && cp -a first d && eval "$change"
		changed=$(snapshot d)
		fails conflict 'nothing was applied' sbx-apply d <record
		[[ $(snapshot d) == "$changed" ]]
	done
}

@test "no record writes outside the directory, in .git or through a link" {
	mkdir outside d/.git && ln -s ../outside d/out && ln -s ../outside/x d/link && ln -s .git d/git
	for path in ../outside/x "$PWD/outside/x" out/x link git/x .git/x sub/.GIT/x old/../.git/x ./x '' x/; do
		fails invalid_path '' sbx-apply d < <(edits "{\"path\": \"$path\"}" "{\"path\": \"$path\", \"text\": \"\"}")
	done
	[[ ! $(find outside d/.git -mindepth 1) ]]
	fails invalid_record 'sbx_edit.originals[0]' sbx-apply d < <(edits '{"path": "a\u0000b"}' '')
}

@test "a write that fails undoes those before it" {
	(ulimit -f 1 && sbx-apply d <record 2>&1) | grep -q "cannot write 'last'"
	[[ $(contents) == "$before" ]]
}

@test "a signal undoes what has been written" {
	env --default-signal=TERM --block-signal=TERM bash -c 'kill $$; exec sbx-apply d' <record >answer || true
	grep -q '"interrupted"' answer
	[[ $(contents) == "$before" ]]
}

@test "only a finished record is applied or printed, unless --force is given" {
	$JQ '.verdict.decision = "retry" | .solution = {patch: "diff\r\n"}' record >unfinished
	expect 1 sbx-apply d <unfinished
	expect 1 sbx-apply d < <($JQ 'del(.verdict)' record)
	expect 1 sbx-apply --raw <unfinished
	[[ ! $output && $stderr == *--force* && $(contents) == "$before" ]]
	sbx-apply --raw --force <unfinished | cmp - <(printf 'diff\r\n')
	$JQ '.solution = {patch: "?", patch_base64: "AP8="}' record | sbx-apply --raw | cmp - <(printf '\0\377')
	expect 0 sbx-apply --force d <unfinished
	[[ -e d/last ]]
	fails usage 'one DIR' sbx-apply
	fails missing_field sbx_edit.originals sbx-apply --force d <<<'{}'
}
