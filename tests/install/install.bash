# The helpers that the suites about installing share.
# shellcheck disable=SC2154 # common.bash sets scratch
load ../helpers/common

SOURCE=${TESTS%/*}

# The start of a command line that runs as an ordinary user, with none of our environment.
AS_USER=(env -i PATH=/usr/bin:/bin LANG=C.UTF-8)
((EUID != 0)) || AS_USER=(setpriv --reuid nobody --regid nogroup --clear-groups "${AS_USER[@]}")

as_user() {
	"${AS_USER[@]}" "$@"
}

give_to_user() {
	((EUID != 0)) || chown -R nobody: "$1"
}

needs() {
	local program
	for program; do
		type -P "$program" >/dev/null || lacking "$program"
	done
}

# our_make ARG...: runs make in the checkout, with the build that is under test.
our_make() {
	MAKEFLAGS='' make -s -C "$SOURCE" BUILD="$(realpath --relative-base="$SOURCE" "$BUILD")" "$@"
}

# copy_source DIRECTORY: copies the checkout, with its uncommitted changes.
copy_source() {
	mkdir "$1"
	tar -c -C "$SOURCE" --exclude=./build --exclude=./.git --exclude=./.env . | tar -x -C "$1" --no-same-owner
}

# solves_a_task PATH [WRAPPER...]: checks that an ordinary user with this PATH solves a task in two attempts.
solves_a_task() {
	refute grep -qsx 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns ||
		lacking "user namespaces for a program without an AppArmor profile"
	model "$(fenced 'print(1 / 0)')" "$(fenced 'import os; print(6 * 7, os.getcwd())')" "$FINISH"
	give_to_user "$scratch"
	expect 0 "${@:2}" "${AS_USER[@]}" PATH="$1" HOME="$HOME" OPENAI_BASE_URL="$OPENAI_BASE_URL" OPENAI_MODEL=m \
		sbx-loop --json multiply
	holds '.attempt == 2 and .result.stdout == "42 /workspace\n" and .verdict.decision == "finish"'
}
