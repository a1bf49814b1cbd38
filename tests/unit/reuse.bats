# Whether a keeper may use its cgroup again.  Plain files stand in for the kernel's counters.
load unit

@test "a cgroup is not used again while what it holds is swapped out" {
	echo 0 | tee memory.usage_in_bytes >memory.memsw.usage_in_bytes
	prints yes reuse . $((1 << 30))
	echo $((40 << 20)) >memory.memsw.usage_in_bytes
	prints no reuse . $((1 << 30))
}
