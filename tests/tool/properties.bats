# Seeded properties of the parsers and encoders of records.  properties.py has the code.
load ../helpers/common
load ../helpers/property

@test "records survive any spelling" {
	property
}

@test "surrogates are joined or replaced however they are read" {
	property
}

@test "damaged input ends in an error record" {
	property_of_garbage
}

@test "a refused record keeps its handle and spares the next" {
	property_of_garbage
}

@test "fields of any type are handled" {
	property
}

@test "files come back exactly" {
	new_box
	property
}

@test "output is kept exactly or at both ends" {
	new_box
	property
}

@test "durations and sizes mean what they say" {
	new_box
	property
}
