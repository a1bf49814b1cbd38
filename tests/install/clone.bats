# Installing from a git URL, with another compiler and the user's own flags.
# bats file_tags=slow
load install

setup_file() {
	needs git clang
	top=$(mktemp -d -t sbx-test.XXXXXX)
	export top
	cd "$top" || return
	copy_source origin
	give_to_user "$top"
	as_user git -C origin init -q
	as_user git -C origin add -A
	as_user git -C origin -c user.name=test -c user.email=test@example.invalid commit -qm all
	as_user git clone -q "file://$top/origin" clone
	as_user make -s -j2 -C clone install PREFIX="$top/first place" CC=clang \
		CFLAGS='-O1 -frecord-command-line' CPPFLAGS=-DFROM_CPPFLAGS LDFLAGS=-Wl,-rpath,/from/ldflags
	rm -rf origin clone
	mv 'first place' 'second place'
}

teardown_file() {
	[[ ! ${top-} ]] || rm -rf "$top"
}

@test "with its source gone and its tree moved, it solves a task for an ordinary user" {
	needs_sandbox
	solves_a_task "$top/second place/bin:/usr/bin:/bin"
}

@test "links to the tools work too" {
	needs_sandbox
	mkdir links && ln -s "$top/second place"/bin/* links
	solves_a_task "$PWD/links:/usr/bin:/bin"
}

@test "CC, CFLAGS, CPPFLAGS and LDFLAGS are honoured" {
	expect 0 readelf --wide --dynamic --string-dump=.GCC.command.line "$top/second place/bin/sbx-exec"
	[[ $output == *clang* && $output == *' -O1 '* && $output == *FROM_CPPFLAGS* && $output == *'[/from/ldflags]'* ]]
}

@test "every program is hardened, though CFLAGS does not ask for it" {
	for program in "$top/second place"/{bin/{sbx-exec,llm-gen,doc-crawl},libexec/sbx/*}; do
		echo "$program"
		elf=$(readelf --wide --dynamic --segments --string-dump=.GCC.command.line "$program")
		[[ $elf == *'Flags: NOW PIE'* && $elf == *GNU_RELRO* && $elf != *RWE* ]]
		[[ $elf == *-fstack-protector-strong* && $elf == *-fstack-clash-protection* && $elf == *_FORTIFY_SOURCE=2* ]]
	done
	nm -D "$top/second place/bin/sbx-exec" | grep -q 'printf_chk'
}
