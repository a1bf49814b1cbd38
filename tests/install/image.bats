# --image on a real distribution, which debootstrap installs from this system's release.
# bats file_tags=slow,root
load install

@test "a debootstrap tree runs its own programs, cannot be changed, and keeps its secrets" {
	((EUID == 0)) || skip "only root can run debootstrap"
	needs debootstrap
	needs_sandbox
	# In a namespace, so that its /proc does not stay mounted if it is killed.
	unshare --mount debootstrap --variant=minbase "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" image
	rm -f image/etc/resolv.conf
	before=$(find image -printf '%p %m %T@\n')

	new_box --image image --setup 'perl -e "print 6 * 7" >answer'
	[[ $(guest 'dpkg-query -W') == "$(dpkg-query -W --admindir=image/var/lib/dpkg)" ]]
	refute guest 'python3 -V'
	# awk is reached through absolute links, which must lead into the image.
	[[ $(guest 'awk "{ print }" answer; whoami') == $'42\nuser' ]]
	expect 1 guest 'touch /usr/bin/new /var/lib/dpkg/status'
	[[ $(grep -c 'Read-only file system' <<<"$stderr") == 2 ]]
	expect 1 guest 'cat /etc/shadow'
	[[ $stderr == *'Permission denied'* ]]

	sbx-exec --new --raw --image image --net open cat /etc/resolv.conf | cmp - /etc/resolv.conf
	[[ $(find image -printf '%p %m %T@\n') == "$before" ]]
}
