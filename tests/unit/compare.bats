# How a case's output is compared with its answer, wherever the streams happen to be cut.
load unit

holds_for_random_texts() {
	python3 -I -S -B "$BATS_TEST_DIRNAME/compare.py" "$DRIVERS/compare" "$1" "${SBX_TEST_SEED:-1}"
}

# says TEXT RULE ANSWER OUTPUT: the last two may have backslash escapes.
says() {
	prints "$1" compare <<<"$2 string :$(printf %b "$3" | base64 -w0) :$(printf %b "$4" | base64 -w0)"
}

@test "the streaming comparison agrees with one that has both texts whole" {
	holds_for_random_texts comparing
}

@test "an input loses its byte order mark and the CR of each CRLF, and nothing else" {
	holds_for_random_texts reading
}

@test "the first difference is named by its place in the output" {
	says 'line 2, token 2: expected "3" but got "4"' tokens '1 2 3 5' '1\n2 4\n6'
	says 'line 2, token 1: expected "2" but got the end of the output' tokens '1 2' '1\n'
	says 'line 1, token 2: expected the end of the output but got "\x1b"' tokens 1 '1 \033'
	says 'line 1, byte 2: expected "\n" but got " "' exact '1\n' '1 \n'
	long=$(printf '%0100d' 0)
	says "line 1, token 1: expected \"...${long:70}1\" but got \"...${long:70}2\"" tokens "${long}1" "${long}2"
}
