# Replies as models write them, and what must come of each.  examples.py has the code.

example() {
	python3 -I -S -B "$BATS_TEST_DIRNAME/examples.py" "${BATS_TEST_DESCRIPTION// /_}"
}

# bats test_tags=slow
@test "a name is found in any markup" {
	example
}

@test "a block with no name goes where it can only go" {
	example
}

@test "blocks are read as models write them" {
	example
}

# bats test_tags=slow
@test "prose may hold fences and underlines" {
	example
}

@test "diffs are read as models write them" {
	example
}

@test "files are made deleted and renamed" {
	example
}

@test "commands and quotations are no edits" {
	example
}

@test "a whole file is never a fragment" {
	example
}

# bats test_tags=slow
@test "a reply that is cut short is refused" {
	example
}

@test "indentation may be shifted but nothing else" {
	example
}

@test "two places are never guessed between" {
	example
}

# bats test_tags=slow
@test "edits that change nothing are refused" {
	example
}

@test "encodings and line endings survive" {
	example
}

@test "a path must lie in the repository" {
	example
}

# bats test_tags=slow
@test "limits are stated" {
	example
}

@test "existing tests stay as they are" {
	example
}

@test "the files of the check stay as they are" {
	example
}

# bats test_tags=slow
@test "test settings stay while the rest of a file changes" {
	example
}

# bats test_tags=slow
@test "the words before the edits are the prefix" {
	example
}

@test "a new name may have a space" {
	example
}
