# Each test of sbx-eval has a sandbox named "box".
load ../helpers/common

setup() { enter_scratch && new_box; }

cell() { sbx-eval -s box "$@"; }

# value_of CODE: prints what the cell prints, and its value.
value_of() { cell --raw "$1"; }

# A cell that calls begun() makes has_begun true.
BEGUN='def begun(): open("begun", "w").close()'$'\n'
has_begun() { guest 'test -e begun'; }

# start_cell CODE OPTION...: starts a cell whose record goes to ./record, and waits until it calls begun().
start_cell() {
	in_background sbx-eval -s box "${@:2}" "$BEGUN$1" >record
	eventually has_begun
}

# ends_with STATUS: waits for that cell, and lets `holds` see its record.
# shellcheck disable=SC2154 # common.bash sets pid.
ends_with() {
	local status=0
	wait "$pid" || status=$?
	[[ $status == "$1" ]] && expect 0 cat record
}

# shellcheck disable=SC2034 # The suites read this.
PICTURE='class Picture:
    def __init__(self, size=0): self.size = size
    def _repr_png_(self): return b"\x89PNG\r\n\x1a\n" + b"." * self.size
'
