# Seeded properties of edits and patches.  properties.py has the code.
load ../helpers/property

@test "every format gives the new text" {
	property
}

# bats test_tags=slow
@test "git applies the patch of several replies" {
	property
}

# bats test_tags=slow
@test "a patch is as short as can be" {
	property
}

# bats test_tags=slow
@test "a block applies only if it has one place" {
	property
}

# bats test_tags=slow
@test "a damaged reply is applied or refused" {
	property
}
