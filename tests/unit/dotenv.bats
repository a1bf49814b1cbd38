# The syntax of .env files.  ../tool/dotenv.bats tests what the tools do with the variables.
load unit

# reads TEXT RESULT: checks the result for a file with this text, in which only A is a known variable.
reads() {
	printf '%b' "$1" >settings
	prints "$2" dotenv A <settings
}

@test "a value is read however people write it" {
	for text in 'A=a#b' 'export A="a#b"\r\n' "\xef\xbb\xbf# note\r\n\r\n  A = 'a#b' # note" \
		'A=x\nA=a#b  # note\n#A=y' 'A=a#b\nCERT="one\nA=inside\n"\nnonsense'; do
		reads "$text" '{"A":"a#b"}'
	done
}

@test "double quotes take escapes, and single quotes keep everything" {
	reads 'A="a\\"b\\\\c"' '{"A":"a\"b\\c"}'
	reads "A='\${B}\\\\'" '{"A":"${B}\\"}'
}

@test "a value that would be misread is refused with the reason" {
	reads 'A="x' 'invalid_config: A has no closing quote'
	reads 'A="x"y' 'invalid_config: A goes on after its closing quote'
	reads 'A=${B}' 'invalid_config: A refers to a variable or a command; write the value out'
	reads 'A: x' 'invalid_config: A needs an = and a value'
	reads 'A=“x”' 'invalid_config: A has curly quotes; use straight ones'
	reads 'A=caf\xe9' 'invalid_config: it is not UTF-8 text; save it as UTF-8'
}

@test "the same mistakes in another program's variables are ignored" {
	reads 'B="x"y\nC=${B}\nD: x\nE=“x”\nA=1' '{"A":"1"}'
}
