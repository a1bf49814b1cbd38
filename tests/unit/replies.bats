# How a model's reply is read.  The examples are in replies/.
#
# An example starts with "=== TITLE | LANGUAGE | TASK", of which the last two may be left out.  The
# language "tests" asks for a test suite.  The model's reply follows, and then one of these lines:
# "--- program" and the program's text, "--- error CODE", "--- finish" or "--- retry".
load unit

# examples program|verdict NAME: shows each outcome that differs from the expected one, under its title.
examples() {
	local directory=$BATS_TEST_DIRNAME/replies
	cp "$directory/languages.json" "$SBX_CONFIG_DIR"
	"$DRIVERS/reply" "$1" <"$directory/$2.txt" >actual
	diff -u -F '^=== ' "$directory/$2.txt" actual
}

@test "the language's own syntax decides where code ends" {
	examples program fences
}

@test "thinking is never the answer, and a stray tag loses none" {
	examples program thinking
}

@test "nearly valid JSON is read as it was meant" {
	examples program json
}

@test "the solution is told from tests and usage, and its parts are joined" {
	examples program blocks
}

@test "imports join the code after the lines that must come first" {
	examples program imports
}

@test "each language's replies are read by its own syntax" {
	examples program languages
}

@test "a program that stops midway is refused" {
	examples program unfinished
}

@test "a verdict is finish only if the judge plainly says so" {
	examples verdict verdicts
}
