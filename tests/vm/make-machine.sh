#!/bin/bash
# make-machine.sh DIRECTORY: installs a small Debian with systemd, as DIRECTORY/{kernel,root.img}.
# It has this system's release, so that the tools which were built here run in it.
set -eu -o pipefail
mkdir -p "$1"
machine=$(realpath "$1")
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

# The cloud kernel has NVMe and ext4 built in, so it needs neither an initramfs nor its modules.
# shellcheck disable=SC2016 # mmdebstrap runs this, with the new root as $1.
fetch_kernel='export APT_CONFIG=$MMDEBSTRAP_APT_CONFIG && cd "$1/tmp" &&
	apt-get download $(apt-cache depends linux-image-cloud-amd64 | sed -n "s/ *Depends: //p") &&
	dpkg-deb --fsys-tarfile linux-image-*.deb | tar -x -C "$1" ./boot'

mmdebstrap --mode=root --variant=essential --dpkgopt=force-unsafe-io --customize-hook="$fetch_kernel" \
	--include=systemd,libpam-systemd,dbus,procps,jq,bats,libcurl4,libxml2,libsqlite3-0,libarchive13 \
	"$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$root"
mv "$root"/boot/vmlinuz-* "$machine/kernel"
useradd --prefix "$root" --uid 1000 --create-home --shell /bin/bash user
echo vm >"$root/etc/hostname"
# The user's manager stops as soon as the last session has ended, and not ten seconds later.
echo UserStopDelaySec=0 >>"$root/etc/systemd/logind.conf"

cat >"$root/etc/systemd/system/tests.service" <<'END'
[Unit]
Wants=dbus.service systemd-logind.service systemd-user-sessions.service
After=dbus.service systemd-logind.service systemd-user-sessions.service
SuccessAction=reboot-immediate
FailureAction=reboot-immediate

[Service]
Type=oneshot
Environment=HOME=/root LANG=C.UTF-8
ExecStart=tar -xf /dev/nvme0n2 -C /opt
ExecStart=bash -c 'bats --tap /opt/tests/vm 2>&1 | cat >/dev/ttyS1'
END
mke2fs -qF -t ext4 -O ^has_journal -d "$root" "$machine/root.img" 1G
