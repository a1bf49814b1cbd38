# Seeded properties of edits and patches.  properties.py has the code.
load ../helpers/property

@test "every format gives the new text" {
	property
}

# bats test_tags=slow
@test "git applies the patch of several replies" {
	property
}

@test "a patch is as short as can be" {
	property
}

@test "a block applies only if it has one place" {
	property
}

@test "a damaged reply is applied or refused" {
	property
}
