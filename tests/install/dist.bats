# The source archive of `make dist`.  package.bats tests that it builds.
load install

dist_in() { MAKEFLAGS='' make -s -C "$1" dist; }

commit_copy() {
	copy_source "$1"
	git -C "$1" init -q
	git -C "$1" add -A
	GIT_COMMITTER_DATE=2020-02-02T02:02:02Z git -C "$1" -c user.name=test -c user.email=test@example.invalid commit -qm all
}

setup() { enter_scratch && needs git && commit_copy one; }

@test "the archive holds what git does, in one directory, and no litter" {
	mkdir one/tests/__pycache__
	touch one/{.env,share/.env,lib/os.c~,tests/__pycache__/x.pyc}
	archive=one/$(dist_in one)
	tar -tzf "$archive" | diff - <(git -C one ls-files | sed "s|^|$(basename "$archive" .tar.gz)/|")
}

@test "its bytes depend on neither the files' times, owners and umask, nor git" {
	archive=$(dist_in one)
	(umask 077 && git clone -q one two)
	give_to_user two/lib
	cmp "one/$archive" "two/$(dist_in two)"
	mkdir three && tar -xzf "one/$archive" -C three --strip-components=1
	cmp "one/$archive" "three/$(dist_in three)"
}
