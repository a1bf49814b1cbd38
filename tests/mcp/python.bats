# run_python of sbx-mcp.  tests/interop/mcp.bats draws a real figure.
load mcp

# cell CODE [TIMEOUT]: prints the arguments of a call.
cell() {
	$JQ -cn --arg code "$1" --argjson timeout "${2:-600}" '{$code, $timeout}'
}

@test "cells keep their state, run in order, and show their output, value or traceback" {
	connect_to
	{ request 1 run_python "$(cell 'import time; time.sleep(0.1); x = 6')" && request 2 run_python "$(cell 'x * 7')"; } >&7
	receive 1
	[[ $text == '[done, no output]' ]]
	receive 2
	[[ $text == 42 ]]
	call run_python "$(cell 'print("-" * 99999); "--raw"')"
	[[ $text == -*'bytes omitted'*$'-\n[value]\n\'--raw\'' ]]
	call_fails ZeroDivisionError run_python "$(cell 'x / 0')"
	hang_up
}

@test "a cell that stalls or is cancelled keeps the state, and one that dies says that it is lost" {
	connect_to
	call run_python "$(cell 'import os, time; x = 6')"
	call_fails 'interrupted at its timeout' run_python "$(cell 'time.sleep(600)' 0.2)"
	mark=$(marker)
	request 1 run_python "$(cell "import subprocess; subprocess.run(['sleep', '$mark'])")" >&7
	eventually is_sleeping "$mark"
	cancel 1
	call run_python "$(cell x)"
	[[ $text == 6 ]]
	call_fails 'variables and imports are gone' run_python "$(cell 'os._exit(3)')"
	call_fails NameError run_python "$(cell x)"
	hang_up
}

@test "an image comes back as an image, unless it is too large" {
	connect_to
	picture=$'class Picture:\n def __init__(self, data): self.data = data\n def _repr_png_(self): return self.data\n'
	call run_python "$(cell "$picture"'Picture(b"\x89PNG\r\n\x1a\n\0")')"
	holds '.result.content[1] == {type: "image", mimeType: "image/png", data: "iVBORw0KGgoA"}'
	call run_python "$(cell 'Picture(b"\x89PNG\r\n\x1a\n" + bytes(4 << 20))')"
	[[ $text == *'images left out: 1'* ]]
	holds '.result.content | length == 1'
	hang_up
}

# bats test_tags=slow
@test "the next cell says so if a cancelled one took the state with it" {
	connect_to
	mark=$(marker)
	request 1 run_python "$(cell "import os, signal; signal.signal(2, signal.SIG_IGN); os.system('sleep $mark')")" >&7
	eventually is_sleeping "$mark"
	cancel 1
	call run_python "$(cell 1)"
	[[ $text == *'variables and imports are gone'* ]]
	hang_up
}
