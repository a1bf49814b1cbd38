# A setup that may write the whole of its image.
load image

setup() {
	enter_scratch && needs_sandbox && busybox_root root && /bin/busybox --install -s root/bin
	mkdir -p root/opt/{kept,gone,moved,to-file} && touch root/opt/{kept,gone,moved,to-file}/a root/opt/to-dir
	echo old | tee root/opt/{edited,same-time,mode} >/dev/null && ln -s old root/opt/link
}

CHANGES='cd /opt; rm -r gone to-file to-dir; touch to-file; mkdir to-dir; echo new >edited; chmod 755 mode
	ln -sf new link; cp -p same-time /tmp; echo new >same-time; touch -r /tmp/same-time same-time
	before=$(stat -c %i moved); mv moved renamed; [ $(stat -c %i renamed) = $before ]'
DESCRIBE='find /opt | sort | xargs stat -c "%N %A"; cat /opt/edited /opt/same-time'

@test "later sandboxes see the root exactly as the setup left it, from a folder or a container image" {
	make_layout root layout
	before=$(find root -printf '%p %m %T@\n')
	for image in root oci:layout; do
		sbx-exec --new --raw --image $image --setup "$CHANGES && { $DESCRIBE; } >~/then" -c "{ $DESCRIBE; } | diff - ~/then"
		[[ $(sbx-exec --new --raw --image $image cat /opt/edited) == old ]]
	done
	[[ $(find root -printf '%p %m %T@\n') == "$before" ]]
	# Only the changes are stored.
	[[ ! $(find "$SBX_CACHE_DIR"/setup-v1 -name busybox -o -name kept) ]]
}

@test "the setup is root in name only, and later sandboxes have every guard of a plain one" {
	report='id -u; grep -E "^(Cap(Prm|Eff|Bnd)|NoNewPrivs|Seccomp):" /proc/self/status'
	new_box --image root --setup "{ $report; } >/then; touch /mine; chown 7:7 /mine && chmod 4755 /mine &&
		! mount -t tmpfs x /opt && ! unshare -U true && chroot /opt ls /opt/kept && ! sh -c 'echo 9 >/proc/1/oom_score_adj' &&
		! mknod /disk b 8 0 &&
		! sh -c 'echo 1 >/proc/sys/kernel/msgmax' && ! cat /proc/1/environ && ! touch /run/sbx/x /dev/x"
	plain=$(sbx-exec --new --raw -c "$report")
	[[ $(guest 'cat /then') == "${plain/1000/0}" && $(guest "$report") == "$plain" ]]
	[[ $(guest 'stat -c %u /mine') == 1000 ]]
	refute guest 'touch /mine || touch /opt/new || chown 7 ~'
	guest 'grep -q " / ro,nosuid,nodev" /proc/self/mountinfo'
	[[ $(sbx-create --probe --jq .sandbox.guards) == "$(sbx-list --jq .sandbox.guards)" ]]
}

@test "links of the image or the setup lead nowhere on the host" {
	mkdir -m 777 host && echo old >host/a && chmod 711 "$scratch"
	for name in run etc home var tmp dev; do
		ln -s "$PWD/host" root/$name
	done
	new_box --image root --setup "rm -r /opt/kept /opt/edited; ln -s $PWD/host /opt/kept; ln -s $PWD/host/a /opt/edited"
	refute guest 'cat /opt/kept/a || cat /opt/edited'
	[[ $(ls host) == a && $(<host/a) == old ]]
}

@test "a link cannot steer a mount onto the init or /proc" {
	# The sandbox's /tmp would hide the image's links.
	for pair in /usr/bin/true:/run/sbx/init /usr/share:/proc; do
		mkdir -p root/usr/bin && ln -s "${pair#*:}" "root${pair%:*}"
		fails invalid_path "own files" sbx-create --image root --setup true --mount "${pair%:*}"
	done
}

@test "the copy keeps hard links, and root's home is the guest's" {
	ln root/opt/edited root/opt/twin && mkdir root/etc && echo 'root:x:0:0::/root:/bin/sh' >root/etc/passwd
	new_box --image root --setup 'echo new >/opt/edited; echo ~root >~/home'
	[[ $(guest 'cat /opt/twin ~/home') == $'new\n/home/user' ]]
}

@test "a setup that closes its directories is still frozen, and a failed one leaves nothing" {
	new_box --image root --setup 'rm /opt/kept/a; chmod 0 /opt/kept /opt /'
	[[ ! $(guest 'ls /opt/kept') ]]
	sbx-delete -s box && sbx-cache --prune
	fails setup_failed 'status 3' sbx-create --image root --setup 'chmod 0 /opt; exit 3'
	[[ ! $(find "$SBX_CACHE_DIR" -name opt) ]]
}

@test "a clone keeps the image of its setup, and refuses another" {
	new_box --image root --setup 'echo made >/opt/edited'
	[[ $(sbx-exec --new --raw --from box cat /opt/edited /opt/mode) == $'made\nold' ]]
	cp -a root other
	fails usage 'another image' sbx-create --from box --image other
}

# bats test_tags=root
@test "a setup does not open what a folder hides from the guest" {
	echo secret >root/opt/private && chmod 600 root/opt/private
	new_box --image root --setup '! cat /opt/private'
	expect 1 guest 'cat /opt/private'
	[[ $stderr == *'Permission denied'* ]]
	mkdir -m 700 root/opt/closed && touch root/opt/closed/old
	[[ $(sbx-exec --new --raw --image root --setup 'mkdir /opt/closed; touch /opt/closed/new' ls /opt/closed) == new ]]
}

# bats test_tags=root
@test "a cache that cannot hold whiteouts keeps the whole root" {
	mkdir lower upper work "$SBX_CACHE_DIR"
	expect 0 unshare --mount bash -ec 'mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work x "$SBX_CACHE_DIR"
		sbx-exec --new --raw --image root --setup "rm -r /opt/gone" ls /opt/kept /opt'
	[[ $output == *kept* && $output != *gone* && $(find upper -name busybox -type f) ]]
}
