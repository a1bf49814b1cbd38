# The package of `make deb`.  An ordinary user builds it from the source archive, and the tests
# install it in a mount namespace, so that this system does not change.
# bats file_tags=slow
load install

LINK=/etc/apparmor.d/usr.libexec.sbx.sbx-keeper

setup_file() {
	needs dpkg-shlibdeps
	top=$(mktemp -d -t sbx-test.XXXXXX)
	export top deb=$top/sbx.deb
	cd "$top" || return
	tar -xzf "$top/$(cd "$SOURCE" && MAKEFLAGS='' make -s dist BUILD="$top" | xargs basename)"
	give_to_user "$top"
	(umask 077 && as_user make -s -j2 -C sbx-*/ deb CFLAGS=-O1)
	mv sbx-*/build/sbx_*.deb "$deb"
	rm -r sbx-*
	chmod a+rX "$top" "$deb"
}

teardown_file() {
	[[ ! ${top-} ]] || rm -rf "$top"
}

# Sets inside: the start of a command line whose changes to the system end with the test.  It sees
# neither the running services nor the kernel's AppArmor.
private_system() {
	((EUID == 0)) || skip "only root can install a package"
	unshare --mount true || lacking "mount namespaces"
	mkdir "$scratch/changes"
	in_background unshare --mount sh -ec '
		mount -t tmpfs tmpfs "$0"
		for directory in /etc /usr /var/cache /var/lib /var/log; do
			mkdir -p "$0$directory/upper" "$0$directory/work"
			mount -t overlay overlay -o "lowerdir=$directory,upperdir=$0$directory/upper,workdir=$0$directory/work" "$directory"
		done
		mount -t tmpfs tmpfs /run
		[ ! -d /sys/kernel/security ] || mount -t tmpfs tmpfs /sys/kernel/security
		rm -f /var/lib/man-db/auto-update # indexing the manual is slow
		touch "$0.ready"
		exec sleep 600' "$scratch/changes"
	eventually test -e "$scratch/changes.ready"
	inside=(nsenter --mount --target "$pid" --wd="$PWD" env PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive)
}

system() { "${inside[@]}" "$@"; }

# Links to the commands that any system with the package has: those of its Depends and of essential packages.
link_promised_commands() {
	mkdir "$1"
	{
		echo sbx
		dpkg-deb -f "$deb" Depends | tr , '\n' | awk '!/^ ?lib/ { print $1 }'
		dpkg-query -W -f '${Essential} ${Package}\n' | sed -n 's/^yes //p'
	} | system xargs dpkg -L | grep -E '^(/usr)?/bin/.' | xargs ln -sf -t "$1" /usr/bin/awk
}

# bats test_tags=root
@test "apt installs it, an ordinary user solves a task with only its dependencies, and a purge leaves nothing" {
	needs_sandbox
	private_system
	system apt-get install -qy --no-install-recommends "$deb"
	link_promised_commands "$PWD/promised"
	solves_a_task "$PWD/promised" system
	system dpkg --purge sbx
	for path in /etc/sbx /usr/{share,libexec,share/doc}/sbx /usr/bin/sbx-loop; do
		system test ! -e "$path"
	done
}

@test "it has the manual compressed, both completions, and the profile as a conffile" {
	dpkg-deb -x "$deb" .
	for tool in "$BUILD"/bin/*; do
		zcmp "usr/share/man/man1/${tool##*/}.1.gz" "$SOURCE/man/${tool##*/}.1"
		grep -q "^complete .* ${tool##*/}" "usr/share/bash-completion/completions/${tool##*/}"
		grep -q "^#compdef.* ${tool##*/}" usr/share/zsh/vendor-completions/_sbx
	done
	cmp ".$(dpkg-deb -I "$deb" conffiles)" "$SOURCE/share/apparmor/sbx"
}

@test "it depends on the package of each library that its programs load" {
	dpkg-deb -x "$deb" .
	depends=" $(dpkg-deb -f "$deb" Depends)"
	libraries=$(readelf -d usr/bin/* usr/libexec/sbx/* 2>/dev/null | grep -oP 'NEEDED.*\[\K[^]]+' | sort -u)
	[[ $libraries == *libjq* ]]
	for library in $libraries; do
		echo "$library"
		[[ $depends == *" $(dpkg -S "*/$(gcc -print-multiarch)/$library" | sed 's/:.*//; q') ("* ]]
	done
}

@test "lintian finds nothing but the lack of a copyright notice" {
	needs lintian
	lintian --allow-root --fail-on error,warning --suppress-tags copyright-without-copyright-notice "$deb"
}

# bats test_tags=root
@test "when this system's AppArmor arrives, all its profiles still compile, and ours is there if it can be" {
	private_system
	apt-get download -q apparmor || lacking "the apparmor package"
	system dpkg -i "$deb"
	system dpkg -i apparmor_*.deb
	system apparmor_parser --skip-kernel-load --skip-cache /etc/apparmor.d
	if dpkg --compare-versions "$(dpkg-deb -f apparmor_*.deb Version)" ge 4~; then
		system test -f "$LINK"
	else
		system test ! -L "$LINK"
	fi
}

# install_apparmor VERSION STATUS: a package whose parser notes its calls and exits so.
install_apparmor() {
	mkdir -p fake/{DEBIAN,usr/sbin,etc/apparmor.d/abi}
	printf '%s\n' 'Package: apparmor' "Version: $1" 'Architecture: all' 'Maintainer: test' 'Description: a fake' \
		>fake/DEBIAN/control
	touch "fake/etc/apparmor.d/abi/fake-$1"
	printf '#!/bin/sh\necho "$*" >>%s/calls\nexit %s\n' "$PWD" "$2" >fake/usr/sbin/apparmor_parser
	echo '#!/bin/sh' >fake/usr/sbin/aa-enabled
	chmod -R 755 fake
	dpkg-deb --build fake
	system dpkg -i fake.deb
}

# bats test_tags=root
@test "the profile is loaded when a parser that takes it arrives, and withdrawn with that parser or the package" {
	private_system
	system dpkg -i "$deb"
	install_apparmor 4 0
	system cmp "$LINK" "$SOURCE/share/apparmor/sbx"
	grep -e "^--replace .*$LINK" calls
	install_apparmor 3 1
	system test ! -L "$LINK"
	install_apparmor 4 0
	system dpkg --remove sbx
	grep -e "^--remove $LINK" calls
	system test ! -L "$LINK"
}
