# shellcheck shell=bash
# usage: deb.sh DIRECTORY VERSION
# Makes a Debian package, beside DIRECTORY, of the tree that is installed in DIRECTORY/debian/sbx.
set -eu -o pipefail
umask 022

source=$PWD version=$2
debian=$source/share/packaging/debian
tree=debian/sbx doc=debian/sbx/usr/share/doc/sbx
cd "$1"

# dpkg's tools take the version and the date from a changelog.
describe() {
	cp "$debian/control" debian/
	cat >debian/changelog <<END
sbx ($version) unstable; urgency=medium

  * Version $version.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -uRd "@$SOURCE_DATE_EPOCH")
END
}

follow_debian_layout() {
	rm $tree/usr/share/sbx/installed
	mv $tree/usr/share/zsh/{site-functions,vendor-completions}
	install -D -m 644 "$source/share/apparmor/sbx" $tree/etc/sbx/apparmor-profile
	install -D -m 644 -t $doc "$source/README.md" "$debian/copyright" debian/changelog
	install -D -m 644 "$debian/lintian-overrides" $tree/usr/share/lintian/overrides/sbx
	gzip -9n $doc/changelog $tree/usr/share/man/*/*
}

# Prints the source packages of the libraries that are linked statically.
built_using() {
	dpkg-query -W -f '${source:Package} (= ${source:Version}), ' \
		{libc6-dev,libmd-dev,libunistring-dev}:"$(dpkg --print-architecture)"
}

# Strips the programs, and notes the packages of the libraries that they load.
prepare_programs() {
	local file dynamic=()
	for file in "$tree"/usr/{bin,libexec/sbx}/*; do
		cmp -s -n 4 "$file" <(printf '\177ELF') || continue
		strip --remove-section=.comment "$file"
		[[ $(readelf -d "$file") != *NEEDED* ]] || dynamic+=("$file")
	done
	dpkg-shlibdeps "${dynamic[@]}"
}

write_control_files() {
	install -t $tree/DEBIAN "$debian"/{postinst,prerm}
	install -m 644 "$debian/triggers" $tree/DEBIAN
	find $tree/etc -type f -printf '/etc/%P\n' >$tree/DEBIAN/conffiles
	(cd $tree && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
	dpkg-gencontrol -P$tree -Vstatic:Sources="$(built_using)"
}

describe
mkdir $tree/DEBIAN # dpkg-shlibdeps finds the tree's root by it
chmod -R g-s $tree # a shared directory hands this bit down, and dpkg-deb refuses it
follow_debian_layout
prepare_programs
write_control_files
dpkg-deb --root-owner-group --build $tree ..
