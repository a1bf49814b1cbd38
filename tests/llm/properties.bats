# Seeded properties of the parsers of replies.  properties.py has the code.
load ../helpers/common
load ../helpers/property

@test "a stream gives the code however it is cut" {
	property
}

@test "any reply gives a program or an error" {
	property_of_garbage
}

@test "a program is read whole whatever its strings hold" {
	property
}

@test "no verdict is finish beside a retry" {
	property_of_garbage
}
