#!/bin/bash
# boot.sh BUILD: runs this directory's suites in the machine that make-machine.sh left in BUILD/vm.
set -eu -o pipefail
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")/../.."

# The second disk is an archive of the tools and the suites, which the machine unpacks into /opt.
tar -chf "$work/files.tar" --owner=0 --group=0 --mode=a+rX tests/vm tests/helpers \
	-C "$build" --transform='s,^\(bin\|libexec\|share\),build/&,' bin libexec share/sbx

qemu=(qemu-system-x86_64 -nodefaults -display none -no-reboot -m 1G -kernel "$build/vm/kernel")
# Inside another virtual machine, KVM may open and yet run nothing.  Without a disk, a kernel ends at once.
accelerator=(-accel kvm -cpu host)
timeout 3 "${qemu[@]}" "${accelerator[@]}" -append panic=-1 2>/dev/null || accelerator=(-accel tcg)
echo "# booting with ${accelerator[1]}"

options=(root=/dev/nvme0n1 rw console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests
	init=/lib/systemd/systemd systemd.unit=tests.service)
timeout --foreground 15m "${qemu[@]}" "${accelerator[@]}" -serial "file:$work/console" -serial stdio -snapshot \
	-drive "file=$build/vm/root.img,format=raw,if=none,id=root" \
	-drive "file=$work/files.tar,format=raw,if=none,id=files" \
	-device nvme,serial=sbx -device nvme-ns,drive=root -device nvme-ns,drive=files \
	-append "${options[*]}" </dev/null | stdbuf -oL tr -d '\r' | tee "$work/results" || true

planned=$(sed -n 's/^1\.\.//p' "$work/results")
[[ $planned -gt 0 && $(grep -c '^ok ' "$work/results") == "$planned" ]] || { tail -n 20 "$work/console" && exit 1; }
