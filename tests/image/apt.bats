# System packages, from the pull to the program, as an ordinary user.  Root only prepares the machine.
# bats file_tags=slow,root
load image

@test "an ordinary user pulls an image, installs gcc and ssh, and builds a program with no network" {
	needs_sandbox
	debian_layout layout
	start_registry
	push layout debian:test
	log_in
	cp -aL "$BUILD"/{bin,libexec,share} "$HOME"
	mkdir "$HOME/scratch" && chown -R nobody: "$HOME" && chmod 711 "$scratch"
	as_user() {
		setpriv --reuid nobody --regid nogroup --clear-groups env -C "$HOME" SBX_CACHE_DIR="$HOME/scratch/cache" \
			SBX_STATE_DIR="$HOME/scratch/state" TMPDIR="$HOME/scratch" "$HOME/bin/$1" "${@:2}"
	}
	options=(--new --image "$registry/debian:test"
		--setup 'apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev openssh-client')

	expect 0 as_user sbx-exec "${options[@]}" --raw -c 'dpkg --audit; dpkg-query -Wf "\${Status}" openssh-client'
	[[ $output == 'install ok installed' && $stderr != *"$REGISTRY_PASSWORD"* ]]
	kill "$registry_pid"
	expect 0 as_user sbx-exec "${options[@]}" -c 'echo "int main(void) { return 42; }" | gcc -x c - && ./a.out
		echo $?; ssh-keygen -qN "" -f key && ls key.pub; tail -n +3 /proc/net/dev | cut -d: -f1'
	holds '.result.stdout | test("^42\nkey.pub\n *lo\n")'
	[[ $stderr != *set-up* ]]
	expect 1 as_user sbx-exec "${options[@]}" --raw touch /usr/bin/gcc
	[[ $stderr == *'Read-only file system'* ]]
}
