# --setup-file, and the sources that are part of a setup's key.
load ../helpers/common
load ../repo/repo

setup() { enter_scratch && needs_sandbox; }

entries() { sbx-cache | wc -l; }
# placed OPTION...: prints the files that a setup with these options finds in its workdir.
placed() { sbx-exec --new --raw --setup 'find . ! -type d | cut -c3- | sort >~/found' "$@" -c 'xargs <~/found'; }

@test "a setup runs again when a file's contents or execute bit change, and not for its time" {
	id() { sbx-exec --new --raw --setup 'cat list /proc/sys/kernel/random/uuid >id' --setup-file list cat id; }
	echo 1 >list
	first=$(id)
	touch -d 2001-01-01 list && chmod 600 list
	[[ $first == 1$'\n'* && $(id) == "$first" ]]
	echo 2 >list && touch -d 2001-01-01 list
	[[ $(id) == 2$'\n'* ]]
	chmod +x list && id
	echo 1 >list && chmod -x list
	[[ $(id) == "$first" && $(entries) == 3 ]]
}

@test "a relative path keeps its place, another keeps its name, and a mark or --repo chooses the place" {
	mkdir -p shop/web ../up
	touch shop/web/{a,b,c,'d e'} ../up/f
	ln -s a shop/web/link
	[[ $(placed --setup-file ./shop//web/a --setup-file "$PWD/shop/web/b" --setup-file shop/./web/c \
		--setup-file 'shop/web/d e' --setup-file ../up/f) == 'b f shop/web/a shop/web/d e web/c' ]]
	[[ $(placed --repo shop --setup-file "$PWD/shop/web/a" --setup-file shop/web/link --setup-file ../up) == 'up/f web/a web/link' ]]
	[[ $(placed --repo shop --setup-file shop) == 'web/a web/b web/c web/d e web/link' ]]
}

@test "a directory gives neither keys nor what git ignores, unless they are named" {
	git init -q .
	mkdir wheels
	echo wheels >.gitignore
	touch .env id_rsa setup.py wheels/a.whl
	expect 0 placed --setup-file .
	[[ $output == '.gitignore setup.py' && $stderr == *"skipped '.env' and others"* ]]
	[[ $(placed --setup-file wheels --setup-file .env) == '.env wheels/a.whl' ]]
}

@test "pip's includes come along and count, but lead to no key, link or file outside" {
	mkdir -p project/needs
	touch outside.txt project/{.env.txt,notes.md,unused.txt,'pins 1.txt'}
	cd project
	ln -s ../outside.txt link.txt
	printf -- '-r ../base.txt # all\r\n --constraint="../pins 1.txt"\r\n-r absent.txt\r\n# -r ../unused.txt' >needs/dev.txt
	printf -- '-r%s\n' needs/dev.txt ../outside.txt "$PWD/unused.txt" link.txt .env.txt notes.md '' . >base.txt
	[[ $(placed --setup-file needs/dev.txt) == 'base.txt needs/dev.txt pins 1.txt' ]]
	echo 'a==1' >'pins 1.txt'
	placed --setup-file needs/dev.txt
	[[ $(entries) == 2 ]]
}

@test "an include sends nothing that is ignored, holds a key, is withheld or lies outside its clone" {
	mkdir -p shop/{private,cases} && git init -q shop
	touch notes.txt shop/{base.txt,private/token.txt,cases/a.in,.git/x.txt}
	echo private >shop/.gitignore && echo '-----BEGIN PRIVATE KEY-----' >shop/key.txt
	printf -- '-r %s\n' ../notes.txt private/token.txt key.txt .git/x.txt base.txt cases/a.in >shop/all.txt
	expect 0 placed --setup-file shop/all.txt
	[[ $output == 'shop/all.txt shop/base.txt shop/cases/a.in' && $stderr == *"'private/token.txt' is ignored"* ]]
	options=(--repo shop --setup true --setup-file shop/all.txt)
	fails usage "would not be hidden" sbx-check "${options[@]}" --hidden shop/cases
	fails usage "must stay out" sbx-loop --json "${options[@]}" --exclude shop/cases task
}

@test "a project's link leads only to the project's files, and its directories keep its rules" {
	mkdir -p shop/{private,.cargo,src} home && touch home/token shop/{private/token,.cargo/{config,credentials}.toml,src/{a,b}}
	printf 'private\n/src/b\n' >shop/.gitignore
	ln -s ../home shop/out && ln -s ../home/token shop/lock && ln -s private shop/in && ln -s private/token shop/pins
	ln -s .cargo shop/settings
	for path in out out/token lock in pins; do
		expect 125 placed --repo shop --setup-file "shop/$path"
		[[ $stderr == *"follows a project's link"* ]]
	done
	[[ $(placed --setup-file=shop/./{.cargo,settings,src}) == \
		'.cargo/config.toml settings/config.toml src/a' ]]
	[[ $(placed --setup-file shop/lock) == shop/lock ]]
	git init -q shop
	fails invalid_path "lies outside" sbx-create --setup true --setup-file shop/lock
}

@test "any graph of includes gives just the files that can be reached" {
	RANDOM=${SBX_TEST_SEED:-1}
	names=(a.txt b.in d/c.txt d/e.pip d/f/g.txt h.txt) flags=('-r ' -r '-c	' '--requirement=' '  --constraint ')
	mkdir -p d/f
	digest() { "$BUILD/libexec/sbx/sbx-setup-files" digest a.txt; }
	for _ in 1 2 3 4 5; do
		targets=()
		for i in "${!names[@]}"; do
			targets[i]="$((RANDOM % 6)) $((RANDOM % 6))"
			: >"${names[i]}"
			for j in ${targets[i]}; do
				flag=${flags[RANDOM % 5]}
				echo "$flag$(realpath -m --relative-to "./${names[i]}/.." "${names[j]}")" >>"${names[i]}"
			done
		done
		reached=(1)
		for _ in "${names[@]}"; do
			for i in "${!reached[@]}"; do for j in ${targets[i]}; do reached[j]=1; done; done
		done
		for i in "${!names[@]}"; do
			before=$(digest)
			echo package >>"${names[i]}"
			if [[ ${reached[i]-} ]]; then [[ $(digest) != "$before" ]]; else [[ $(digest) == "$before" ]]; fi
		done
	done
}

@test "a file that is missing, special, too large or in another's place is refused before anything runs" {
	mkdir a b && touch a/x b/x && mkfifo pipe && truncate -s 1T big
	fails file_not_found "--setup-file 'absent'" sbx-create --setup true --setup-file absent
	fails invalid_path "regular file" sbx-create --setup true --setup-file pipe
	fails too_large "256 MiB" sbx-create --setup true --setup-file big
	fails invalid_path "would put both" sbx-create --setup true --setup-file a/./x --setup-file b/./x
	fails usage "is for a --setup" sbx-create --setup-file a/x
	fails usage "--setup-file 'absent'" sbx-loop --setup true --setup-file absent task
	fails usage "would not be hidden" sbx-check --setup true --setup-file a --hidden a/x
	fails usage "must stay out" sbx-loop --setup true --setup-file a --log a/log task
	[[ $(entries) == 0 ]]
}

@test "a file that changes after it was hashed is not cached under the old key" {
	echo old >list
	mark=$(marker)
	options=(--setup "grep new list || sleep $mark" --setup-file list)
	in_background sbx-create "${options[@]}"
	first=$pid
	eventually is_sleeping "$mark"
	in_background sbx-create "${options[@]}" >record 2>said
	eventually grep -q waiting said
	echo new >list
	kill "$first"
	refute wait "$pid"
	jq -en 'input.error | .retryable and (.message | contains("changed while"))' record
	[[ $(entries) == 0 ]]
}

@test "pip installs from a requirements file, and without --setup-file the error names that option" {
	mkdir -p index/canary && (cd index/canary && make_wheel)
	serve files.py index
	export PIP_INDEX_URL=http://127.0.0.1:$port/
	echo canary >requirements.txt
	line='pip install -q -r requirements.txt'
	fails setup_failed "--setup-file" sbx-create --setup "$line"
	expect 0 sbx-exec --new --setup "$line" --setup-file requirements.txt python -c 'import canary'
	expect 125 sbx-create --setup false
	[[ $stderr != *--setup-file* ]]
}

@test "another index or other hosts make another entry, and another password or proxy does not" {
	run_setup() { sbx-exec --new --setup true "$@" true >/dev/null; }
	run_setup
	run_setup --allow a.invalid --setup-net
	https_proxy=http://proxy.invalid:1 PIP_RETRIES=1 run_setup
	[[ $(entries) == 1 ]]
	run_setup --allow a.invalid
	run_setup --allow b.invalid
	[[ $(entries) == 3 ]]
	for url in me:canary-1@a me:canary-2@a b; do
		PIP_INDEX_URL=https://$url.invalid/ run_setup
	done
	[[ $(entries) == 5 ]]
	mkdir ~/.pip
	for url in me:canary-1@a me:canary-2@a b; do
		printf '[global]\nindex-url = https://%s.invalid/\n' "$url" >~/.pip/pip.conf
		run_setup
	done
	[[ $(entries) == 7 ]]
	refute grep -r canary "$SBX_CACHE_DIR"
}

@test "the loop puts a repository's file in its place, each attempt sees the repository's copy, and a change ends a resume" {
	mkdir -p shop/needs
	echo one >shop/needs/base.txt && echo '-r base.txt' >shop/needs/dev.txt
	model "$(block answer '' wrong)" "$(block answer wrong one)" "$(block answer '' two)"
	loop() {
		sbx-loop --repo shop --setup-file shop/needs/dev.txt --setup 'cp needs/base.txt installed' --log log --resume \
			--check 'cmp installed needs/base.txt && cmp installed answer' 'write the answer'
	}
	expect 0 loop
	expect 0 loop
	[[ $output == *+one* ]]
	requests 'length == 2'
	echo two >shop/needs/base.txt
	expect 0 loop
	[[ $output == *+two* ]]
}
