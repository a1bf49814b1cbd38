# make install and make uninstall.
load install

listing() { find "$1" -printf '%P %y %m\n' | sort; }

@test "DESTDIR and PREFIX may hold spaces and quotes, and all is readable whatever the umask" {
	(umask 077 && our_make install DESTDIR="$PWD/a stage" PREFIX="/opt/it's \"ours\"")
	root="a stage/opt/it's \"ours\""
	[[ $(ls -A) == "a stage" && $(ls "$root") == $'bin\nlibexec\nshare' ]]
	diff <(ls "$root/bin") <(ls "$BUILD/bin")
	diff <(find "$root/share/man" -type f -printf '%f\n' | sort) <(find "$SOURCE/man" -type f -printf '%f\n' | sort)
	[[ ! $(find "a stage" ! -perm 644 ! -perm 755) ]]
	our_make uninstall DESTDIR="$PWD/a stage" PREFIX="/opt/it's \"ours\""
	[[ ! $(ls -A "$root") ]]
}

@test "the default prefix is /usr/local, and a tilde is the home directory" {
	our_make install DESTDIR="$PWD"
	usr/local/bin/sbx-loop --version
	# shellcheck disable=SC2088 # as sh passes it on
	our_make install PREFIX='~/.local'
	"$HOME/.local/bin/sbx-loop" --version
}

@test "uninstall leaves the files, the empty directories and the modes that were there" {
	mkdir -p prefix/{bin,share/man/man1,share/zsh}
	chmod 2775 prefix/bin
	touch prefix/bin/sbx-theirs
	listing prefix >before
	our_make install PREFIX="$PWD/prefix"
	our_make install PREFIX="$PWD/prefix"
	our_make uninstall PREFIX="$PWD/prefix"
	listing prefix | diff before -
	expect 0 our_make uninstall PREFIX="$PWD/prefix"
	[[ $stderr == *"has put nothing in"* ]]
}

@test "uninstall works on a tree that has moved, and keeps a file that was added to it" {
	our_make install PREFIX="$PWD/old"
	mv old new
	touch new/share/sbx/prompts/mine.md
	our_make uninstall PREFIX="$PWD/new"
	[[ $(find new -type f -o -empty) == new/share/sbx/prompts/mine.md ]]
}

@test "an install that fails says so, and can be removed" {
	mkdir prefix && touch prefix/libexec
	expect 2 our_make install PREFIX="$PWD/prefix"
	[[ -x prefix/bin/sbx-loop ]]
	our_make uninstall PREFIX="$PWD/prefix"
	[[ $(ls -A prefix) == libexec ]]
}

@test "a new file of share/ is installed, litter is not, and the next install drops what has gone" {
	copy_source source
	mkdir source/build && cp -r "$BUILD"/{bin,libexec} source/build # saves compiling
	mkdir -p source/share/new/{__pycache__,x.egg-info}
	touch source/share/new/{'a file.jq',.env,'a file.jq~',__pycache__/x.pyc,x.egg-info/PKG-INFO}
	install_copy() { MAKEFLAGS='' make -s -C source install PREFIX="$PWD/prefix"; }
	install_copy
	[[ $(ls -A prefix/share/sbx/new) == 'a file.jq' && ! -e prefix/share/sbx/packaging ]]
	rm -r source/share/new
	install_copy
	[[ ! -e prefix/share/sbx/new ]]
}
