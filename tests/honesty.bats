# "Solved" is true: the program that is shown is the one that was checked, by the check that was given.
load helpers/common

RIGHT='def add(a, b): return a + b'
WRONG='def add(a, b): return a - b'
CHECK='python3 -c "from calc import add; assert add(2, 3) == 5"'

setup() { enter_scratch && needs_sandbox; }

@test "the model's program is checked, not the host's file of the same name" {
	model "$(fenced "$WRONG")" "$(fenced "$WRONG")" "$(fenced "$WRONG")" "$(fenced "$RIGHT")"
	echo "$RIGHT" >calc.py
	expect 1 sbx-loop --attempts 2 --put . --file calc.py --check "$CHECK" task
	expect 1 sbx-loop --attempts 1 --put calc.py --file ./calc.py --check "$CHECK" task
	echo "$WRONG" >calc.py
	expect 0 sbx-loop --attempts 1 --put . --file calc.py --check "$CHECK" task
	[[ $output == *"$RIGHT"* && $(<calc.py) == "$WRONG" ]]
}

@test "a pipeline checks the model's program too, whatever kind of file the host has" {
	model "$(fenced "$WRONG")"
	llm-gen --file calc.py task >"$scratch/record"
	echo "$RIGHT" >right.py && ln -s right.py calc.py
	expect 1 sbx-exec -i --new --put . -c "cat right.py; $CHECK" <"$scratch/record"
	holds --arg right "$RIGHT" '.result.stdout == $right + "\n" and (.written | map(.path)) == ["calc.py", "."]'
	rm calc.py && install -m 444 right.py calc.py
	expect 1 sh -c 'sbx-create | sbx-put . | sbx-exec -c "$0"' "$CHECK" <"$scratch/record"
}

@test "the host replaces the record's other files, but not its suite" {
	/usr/bin/python3 -c 'import pytest' || lacking pytest
	model "$(fenced "$WRONG")"
	mkdir project strict
	echo 'def test_nothing(): pass' >project/test_calc.py
	echo host >project/data
	printf 'from calc import add\ndef test_add(): print(open("data").read()); assert add(2, 3) == 5\n' >strict/test_calc.py
	cd project
	expect 1 sbx-loop --attempts 1 --put . --file calc.py --tests ../strict/test_calc.py \
		<<<'{"task": "t", "files": [{"path": "data", "text": "record"}]}'
	holds '.result.stdout | contains("1 failed") and contains("\nhost\n")'
}
