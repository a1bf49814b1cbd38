# The limit on a record's size.  No tool prints a record that the next would refuse, and the sandbox
# of a refused record is still deleted.
load ../helpers/common

# repeated COUNT TEXT
repeated() { yes "$2" | head -n "$1" | tr -d '\n'; }

# letters SIZE [LETTER]
letters() { head -c "$1" /dev/zero | tr '\0' "${2:-x}"; }

# with_value COMMAND...: the record of new_box, with what the command prints as "big".
with_value() {
	printf '{"mine":1,"big":' && "$@" && printf ,%s "$(cut -c 2- "$scratch/box.json")"
}

string_of() { printf '"' && letters "$@" && printf '"'; }

list_of() { printf '[' && repeated "$@" && printf '0]'; }

# bats test_tags=slow
@test "output is cut to what the record can hold, whatever escapes and base64 make of it" {
	needs_sandbox
	for line in 'head -c 12M /dev/zero' 'for fd in 1 2; do head -c 9M /dev/zero | tr "\0" "\377" >&$fd; done'; do
		sbx-create | sbx-exec --max-output 12M -c "echo first; $line; echo last" >ran 2>said
		grep -q "keeps only" said
		(($(stat -c %s ran) > 55 << 20))
		expect 0 sbx-delete --jq '.result | [.truncated, .stdout[:5], .stdout[-5:], .stdout_bytes > 9e6]' <ran
		[[ $output == '[true,"first","last\n",true]' ]]
	done
	no_sandboxes
}

# bats test_tags=slow
@test "the room for output and files is what the arriving record leaves" {
	new_box
	guest 'head -c 3M /dev/zero | tr "\0" y >big; echo hi >small'
	with_value string_of 62M >record
	sbx-exec --max-output 4M cat big <record >ran
	[[ $(tail -c 500 ran) == *'"truncated":true'* ]]
	(($(stat -c %s ran) > 63 << 20 && $(stat -c %s ran) < 64 << 20))
	refute sbx-get big small <record >got
	[[ $(tail -c 500 got) == *'{"path":"big","error":"too_large"},{"path":"small","size":3,"text":"hi\n"}'* ]]
}

@test "a record that grows past the limit loses its large keys, by name, and keeps its sandbox" {
	new_box
	with_value string_of 11M '\177' >record
	fails too_large "left out: 'big'" sbx-ls <record
	holds '.mine == 1 and .sandbox.id == "local:box" and .entries == [] and .big == null'
	sbx-delete -s box
	fails too_large "left out: 'big'" sbx-create <record
	no_sandboxes
}

# bats test_tags=slow
@test "a record that is too large fails alone, and its sandbox is still deleted" {
	nested() { repeated 300 '[' && repeated 300 ']'; }
	for value in 'string_of 65M' 'list_of 1000000 {},' nested; do
		new_box
		read -ra words <<<"$value"
		{ with_value "${words[@]}" && printf '\n{"sandbox":"x"}\n{]'; } >records
		expect 125 sbx-delete <records
		all_hold 'map([.error.code, .sandbox.deleted]) == [["too_large", true], [null, true], ["invalid_json", null]] and
			(.[2].error.message | contains("line 3, column 2"))'
		no_sandboxes
	done
}

@test "the handle of an unreadable record reaches sbx-delete through other tools" {
	new_box
	with_value list_of 1000000 '[],' | sbx-exec -j 2 true | refute sbx-delete
	no_sandboxes
	new_box
	sbx-exec true <"$scratch/box.json" | head -c -20 | refute sbx-delete
	no_sandboxes
	new_box
	fails invalid_json malformed sbx-delete -i -s box <<<'{]'
	guest true
}

# in_memory KIB COMMAND...
in_memory() (
	[[ ${SBX_TEST_SANITIZED-} ]] || ulimit -v "$1"
	"${@:2}"
)

# bats test_tags=slow
@test "a mass of empty values is refused in bounded memory, and large ordinary data is not" {
	for value in '{},' '[],' '[[[[]]]],'; do
		fails too_large "too many values" in_memory 330000 sbx-ls < <(printf '{"a":' && list_of 2000000 "$value" && echo '}')
	done
	{ printf '{"error":1,"rows":' && list_of 300000 '{"id":1,"name":"x"},' && printf ',"numbers":' &&
		list_of 1000000 7, && echo '}'; } >record
	refute sbx-ls <record >out
	cmp record out
}
