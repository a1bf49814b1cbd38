# In a cloud, our own commands leave files too.  SBX_TEST_BACKEND runs all of ../attempts.bats there.
load fake

setup() { enter_cloud && new_box --env A=mine; }

guest() { sbx-exec -s "$box" --raw -c "$@"; }
reset() { sbx-exec -s "$box" --raw -- sh -c "$(<"$BUILD/share/sbx/guest/reset.sh")" sh "$@"; }

@test "the cleaning removes earlier commands' output and look-alikes, and keeps --env" {
	first=$(reset)
	guest 'echo $((6 * 7))left; mkdir /tmp/.sbx-jobs/left-0 /tmp/.sbx-jobs-left; touch /tmp/.sbx-jobs/left; echo 4""2left >>/dev/shm/.sbx-jobs'
	[[ $(reset "${first% *}") == "$first" ]]
	[[ $(guest 'grep -rl "4[2]left" /tmp /dev/shm; find /tmp -name "*left*"; echo $A') == mine ]]
}

@test "the cleaning keeps the marker that refuses a late start" {
	first=$(reset)
	fault run drop
	guest true
	[[ $(reset "${first% *}") == "$first" ]]
	[[ $(guest 'ls /tmp/.sbx-jobs/*/ended.absent.0') ]]
}
