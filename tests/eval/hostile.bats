# Guests that flood, stall or lie.
load eval

# Makes liar.py the sandbox's interpreter.  The fourth word of the real command is the socket's name.
lie() {
	sbx-put -s box "$BATS_TEST_DIRNAME/liar.py"
	guest 'mkdir -p ~/.local/bin && cd ~/.local/bin && printf "#!/bin/sh\nexec /usr/bin/python3 -S liar.py \"\$3\"" >python3 && chmod +x python3'
}

@test "long output, values and tracebacks keep their two ends" {
	expect 0 cell --max-output 1K 'print("a" + "." * 3000000 + "z"); "b" + "." * 3000000 + "y"'
	holds '.result | .truncated and .stdout_bytes == 3000003 and .value_bytes == 3000004
		and (.stdout | length <= 1024 and test("^a.*omitted.*z\n$"; "m")) and (.value | length <= 1024 and test("^.b.*y.$"; "m"))'
	expect 1 cell --max-output 1K 'raise ValueError("." * 100000 + "z")'
	holds '.result | .truncated and (.traceback | length <= 1024 and endswith("z\n"))'
}

@test "a flood ends at the timeout, and a flood in the background reaches no later cell" {
	expect 124 cell --timeout 0.3 --max-output 1K 'import subprocess; x = 1; subprocess.run("yes")'
	holds '.result | (.stdout | length <= 1024) and .state_lost == false'
	cell --max-output 1K 'job = subprocess.Popen("yes")'
	expect 0 cell 'print(x); job.poll() or job.kill()'
	holds '.result | .stdout == "1\n" and .value == null'
}

@test "images that are too many, too large or no PNGs are left out" {
	lie
	expect 0 cell --to out '[image(0) * 150, DONE]'
	holds '.result | (.images | length == 100) and .truncated'
	[[ $(find out -type f | wc -l) == 100 && $stderr == *'left out'* ]]
	expect 0 cell --jq '[.result | .truncated, (.images[].base64 | length)] | tojson' '[image(9000000), image(9000000), image(0), DONE]'
	[[ $output == '[true,12000012,12]' ]]
	expect 0 cell --to none '[frame(b"i", b"#!/bin/sh"), frame(b"i"), frame(b"i"), frame(b"i", PNG), DONE]'
	holds '.result | .images == [] and .truncated'
	[[ ! -e none ]]
}

@test "a status that is impossible is an error, and figures that are impossible are left out" {
	lie
	for field in '' wait_status=-1 wait_status=65536 wait_status=127; do
		fails protocol_error 'no valid status' cell "[end('$field')]"
	done
	expect 0 cell '[frame(b"?", b"later"), frame(b"v", b"\xff\x1b"),
		end("wait_status=0", "cpu_ms=-5", "peak_bytes=" + "9" * 30, "sandbox=other"), frame(b"o", b"late")]'
	holds 'keys == ["result"] and (.result | .value == "\ufffd\u001b" and .stdout == "" and .cpu_ms == null and .peak_bytes == null)'
	expect 137 cell '[frame(b"o", b"cut short")[:-1]]'
	holds '.result.state_lost'
}

@test "urgent data does not keep the tool waiting" {
	lie
	expect 137 timeout 60 sbx-eval -s box 'urgent()'
	holds '.result.state_lost'
}

@test "any reply gives one record, with a result or an error" {
	lie
	expect 125 cell -i < <($JQ -cn --argjson seed "${SBX_TEST_SEED:-1}" 'range(200) | {exec: {code: "garbage(\($seed * 1000 + .))"}}')
	all_hold 'length == 200 and any(.result.images[0]) and all(.error.code == "protocol_error" or (.result |
		.exit_code >= 0 and .exit_code < 256 and all(.images[]; .base64 | startswith("iVBORw0KGg"))))'
}

# bats test_tags=slow
@test "an interpreter that stalls or floods for ever is given up" {
	lie
	cell '[DONE]'
	export SBX_PATIENCE=2
	fails sandbox_unresponsive 'did not end the cell' cell --timeout 0.1 'forever(frame(b"i", bytes(60000)) + frame(b"o", bytes(60000)))'
	fails sandbox_unresponsive 'did not end the cell' cell --timeout 0.1 'stall()'
}
