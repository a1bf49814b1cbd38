# Durations, sizes and counts, as people type them.
load unit

@test "a duration is in seconds unless it has a unit, and lasts from a millisecond to a year" {
	answers '90000 1500 250 1200000 7200000 86400000 500' units duration 90 1.5s 250ms 20m 2H 1d .5
	answers '1 -1 -1 31622400000 -1' units duration 1ms 0.9ms 0 366d 367d
}

@test "a size counts in powers of 1024, however its unit is spelled" {
	answers '0 4096 7 65536 65536 65536' units size 0 4096 7B 64K 64kb 64KiB
	answers "$((512 << 20)) $((3 << 29)) $((1 << 50)) -1" units size 512M 1.5GiB 1024T 1025T
}

@test "a count is a whole number from 1 up" {
	answers '1 10 1000000000 -1 -1 -1 -1' units count 1 010 1000000000 1000000001 0 1.5 1K
}

@test "signs, exponents, hexadecimal numbers and stray text are refused" {
	for kind in duration size count; do
		for text in '' . -1 +1 1e3 0x10 inf nan ' 1' '1 ' 1.2.3 1,5 1x; do
			prints -1 units $kind "$text"
		done
	done
}
