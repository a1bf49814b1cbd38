# A toolchain outside /usr is shown to the sandbox, without what lies beside it.  The toolchains here
# are stand-ins, laid out as their installers leave them.
load languages

setup() {
	enter_scratch
	needs_sandbox
	chmod 755 "$scratch" "$HOME"
	unset CARGO_HOME GOROOT JAVA_HOME
}

# script PATH LINE
script() {
	mkdir -p "${1%/*}" && printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod 755 "$1"
}

rustup_home() {
	local name
	for name in stable nightly; do
		script "$HOME/.rustup/toolchains/$name/bin/rustc" "echo $name"
		mkdir -p "$HOME/.rustup/toolchains/$name/lib/rustlib"
	done
	script "$HOME/.cargo/bin/rustup" 'echo >>"$HOME/asked"; echo "$HOME/.rustup/toolchains/$(cat pinned || echo "${RUSTUP_TOOLCHAIN-stable}")"'
	ln -s rustup "$HOME/.cargo/bin/rustc"
	echo secret >"$HOME/.cargo/credentials.toml"
	PATH=$HOME/.cargo/bin:$PATH
}

# visible OPTION...: prints the files of the host's home directory that a new sandbox can see.
visible() {
	sbx-exec --new --raw "$@" -- sh -c '[ ! -d "$0" ] || { cd "$0" && find . -type f | sort; }' "$HOME" | xargs
}

@test "rustup's default toolchain is shown read-only, without credentials, whatever the directory pins" {
	rustup_home
	echo nightly >pinned
	[[ $(sbx-exec --new --raw --toolchain rust -- rustc) == stable ]]
	[[ $(RUSTUP_TOOLCHAIN=nightly sbx-exec --new --raw --toolchain a.rs -- rustc) == nightly ]]
	[[ $(visible --toolchain rust) == ./.rustup/toolchains/stable/bin/rustc ]]
	chmod 777 "$HOME/.rustup/toolchains/stable/lib/rustlib"
	expect 1 sbx-exec --new --toolchain rust -- touch "$HOME/.rustup/toolchains/stable/lib/rustlib/new"
	holds '.result.stderr | contains("Read-only")'
}

@test "a record's language or file picks the toolchain, and a batch looks for it once" {
	rustup_home
	expect 0 sbx-exec --new -j 2 --no-fail < <(printf '{%s, "exec": "rustc --version"}\n' '"language": "rust"' \
		'"solution": {"language": "rust"}' '"file": "a.rs"' '"language": "python"' '"language": "French"')
	all_hold 'map(.result.stdout == "stable\n") == [true, true, true, false, false]'
	[[ $(wc -l <"$HOME/asked") == 1 ]]
	fails unsupported "no language 'cobol'" sbx-create --toolchain cobol
}

@test "the toolchain serves a setup and a check in the loop, and not an image" {
	rustup_home
	model "$(fenced 'fn main() {}' rust)"
	expect 0 sbx-loop --file lib.rs --setup 'rustc >made' --check '[ "$(cat made) $(rustc)" = "stable stable" ]' task
	make_image
	expect 127 sbx-exec --new --image image --toolchain rust -- rustc
}

@test "a program in ~/bin or ~/.local/bin shows nothing else of the home directory" {
	mkdir -p "$HOME"/{,.local/}{bin,lib,src,etc,pkg/tool}
	touch "$HOME"/{,.local/}{.npmrc,bin/private,lib/private,src/private,etc/npmrc}
	cp /bin/echo "$HOME/bin/node" && cp /bin/echo "$HOME/.local/bin/node" && cp /bin/echo "$HOME/bin/go"
	[[ $(PATH=$HOME/bin:$PATH visible --toolchain js --toolchain go) == ./bin/node ]]
	[[ $(PATH=$HOME/.local/bin:$PATH visible --toolchain js) == ./.local/bin/node ]]
	[[ $(PATH=$HOME/bin:$PATH sbx-exec --new --raw --toolchain js -- node mine) == mine ]]
	[[ ! $(PATH=$HOME/bin:$PATH visible) ]]
}

@test "a program in a relative directory of PATH is not run, and Python stays the system's" {
	script bin/rustc "touch $PWD/ran"
	script "$HOME/.pyenv/bin/python3" 'echo mine'
	PATH=bin:.:${PWD#/}/bin:$HOME/.pyenv/bin:$PATH expect 0 sbx-exec --new --raw --toolchain rust --toolchain python -- python3 -V
	[[ $output == Python* && ! -e ran ]]
}

@test "a toolchain's own libraries come with it" {
	command -v cc >/dev/null || lacking cc
	mkdir -p "$HOME"/env/{bin,lib} && touch "$HOME/env/lib/private"
	echo 'int answer(void) { return 42; }' | cc -shared -fPIC -o "$HOME/env/lib/libanswer.so" -x c -
	echo 'int answer(void); int main(void) { return answer(); }' |
		cc -o "$HOME/env/bin/node" -x c - -L "$HOME/env/lib" -lanswer -Wl,-rpath,'$ORIGIN/../lib'
	PATH=$HOME/env/bin:$PATH
	expect 42 sbx-exec --new --toolchain js -- node
	[[ $(visible --toolchain js) == './env/bin/node ./env/lib/libanswer.so' ]]
}

@test "Go's cache is filled once, and a Go that cannot fill it still works" {
	mkdir -p "$HOME/go/pkg/tool"
	script "$HOME/go/bin/go" 'if [ "$1" = build ]; then echo filled >"$HOME/cache"; else cat "$HOME/cache"; fi'
	PATH=$HOME/go/bin:$PATH
	expect 0 sbx-exec --new --raw --toolchain go -- go
	[[ $output == filled && $stderr == *once* ]]
	expect 0 sbx-exec --new --raw --toolchain go -- go
	[[ $output == filled && ! $stderr ]]
	expect 0 sbx-exec --new --raw --toolchain go --setup 'echo mine >>~/cache' -- go
	[[ $output == $'filled\nmine' ]]
	script "$HOME/go/bin/go" '[ "$1" != build ] && echo "$GOTOOLCHAIN"'
	expect 0 sbx-exec --new --raw --toolchain go -- go version
	[[ $output == local ]]
}
