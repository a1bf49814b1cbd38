# --setup and its cache.
load ../helpers/common

setup() { enter_scratch && needs_sandbox; }

cached() { sbx-cache --jq .sbx_setup.command; }
cache_is_empty() { [[ ! $(find "$SBX_CACHE_DIR" -mindepth 2 ! -name lock) ]]; }

@test "a setup runs once with the network, and later sandboxes have its files and none" {
	echo fetched >page
	serve files.py . "$scratch/log"
	line="curl -sO http://127.0.0.1:$port/page; cp page ~; cp page /tmp"
	for _ in 1 2; do
		expect 7 sbx-exec --new --setup "$line" -c "cat page ~/page; ls /tmp; curl -s http://127.0.0.1:$port/"
		holds '.result.stdout == "fetched\nfetched\n"'
	done
	[[ $(grep -c ^GET "$scratch/log") == 1 ]]
}

@test "a sandbox can change its view of a setup, but not the setup" {
	line='mkdir d; echo kept | tee d/a b'
	sbx-exec --new --setup "$line" -c 'rm -r d; echo changed >b; chmod 0 b'
	[[ $(sbx-exec --new --setup "$line" --raw cat d/a b) == $'kept\nkept' ]]
}

@test "on a kernel whose overlay cannot remove directories, a small setup is copied and a large one is not" {
	cc -o old "$TESTS/local/old-tmpfs.c" -lseccomp
	line='mkdir d; echo kept >d/a; chmod 750 d/a; touch -d 2001-01-01 d/a; ln -s /etc link; head -c 2M /dev/zero >~/big'
	expect 0 ./old sbx-exec --new --raw --disk 32M --setup "$line" -c 'stat -f -c %T . ~; stat -c "%a %.4y" d/a
		readlink link; cat d/a; rm -r d'
	[[ $(xargs <<<"$output") == 'tmpfs overlayfs 750 2001 /etc kept' ]]
	[[ $(./old sbx-exec --new --raw --disk 128M --setup "$line" -c 'stat -f -c %T ~; cat d/a') == $'tmpfs\nkept' ]]
}

@test "a setup may be larger than the sandbox's disk and memory" {
	expect 0 sbx-exec --new --memory 16M --disk 1M --raw --setup 'head -c 50M /dev/zero >/tmp/big; mv /tmp/big .' -c 'cat big | wc -c'
	[[ $output == 52428800 ]]
}

@test "the key covers the command, --env and a mounted file's changes" {
	echo 1 >list
	for _ in 1 2; do
		sbx-exec --new --setup 'true' true
		sbx-exec --new --setup 'true' --env A=1 true
	done
	[[ $(cached | wc -l) == 2 ]]
	sbx-exec --new --setup "cp $PWD/list ." --mount list true
	echo 22 >list
	[[ $(sbx-exec --new --setup "cp $PWD/list ." --mount list --raw cat list) == 22 ]]
}

@test "two creates at once build it once" {
	for n in 1 2 3; do
		in_background sbx-exec --new --raw --setup 'sleep 0.5; cat /proc/sys/kernel/random/uuid >id' cat id >"out$n" 2>"err$n"
	done
	wait "${started[@]}"
	[[ -s out1 && $(cat out? | uniq | wc -l) == 1 && $(cat err? | grep -c 'running the set-up') == 1 ]]
}

@test "a setup that fails, runs too long or grows too large shows its log and caches nothing" {
	fails setup_failed "status 3" sbx-create --setup 'touch half; printf "what \033went wrong\n" >&2; exit 3'
	[[ $stderr == *'what \u001bwent wrong'* ]]
	fails setup_failed --setup-timeout sbx-create --setup 'sleep 20' --setup-timeout 0.2
	fails setup_failed --setup-disk sbx-create --setup 'head -c 100M /dev/zero >big; sleep 20' --setup-disk 5M
	eventually cache_is_empty
	no_sandboxes
}

@test "in a batch, a failing setup is tried once" {
	expect 125 sbx-create --setup false <<<'{} {} {}'
	all_hold 'map(.error.code) == ["setup_failed", "setup_failed", "setup_failed"]'
	[[ $(grep -c 'running the set-up' <<<"$stderr") == 1 ]]
}

@test "a setup that is killed has shown its log, and leaves nothing" {
	mark=$(marker)
	in_background sbx-create --setup "mkdir -p a/b; chmod 0 a; echo so far; sleep $mark" 2>log
	eventually is_sleeping "$mark"
	eventually grep -qx 'so far' log
	kill -9 "$pid"
	eventually cache_is_empty
	refute is_sleeping "$mark"
}

@test "the cache can be listed and pruned, but not from under a sandbox" {
	sbx-create -s box --setup 'head -c 1000 /dev/zero >a'
	sbx-exec --new --setup true true
	mkdir -p "$SBX_CACHE_DIR/setup-v1/left.by-a-crash.build/home"
	expect 0 sbx-cache
	all_hold 'map(.sbx_setup | [.size, .in_use]) | sort == [[0, false], [1000, true]]'
	sbx-cache --prune --unused-for 1h
	[[ $(cached | wc -l) == 2 ]]
	sbx-cache --prune
	[[ $(cached) == head* && $(guest 'wc -c <a') == 1000 ]]
	key=$(sbx-list --jq .sandbox.setup)
	sbx-delete -s box
	expect 0 sbx-cache --prune "$key"
	holds .sbx_setup.removed
	cache_is_empty
}

@test "pip uses the user's index, whose settings no later sandbox sees" {
	mkdir -p index/canary ~/.config/pip
	(cd index/canary && make_wheel)
	serve files.py index
	printf '[global]\nindex-url = http://name:hidden@127.0.0.1:%s/\n' "$port" >~/.config/pip/pip.conf
	chmod 600 ~/.config/pip/pip.conf
	unset XDG_CONFIG_HOME
	expect 0 sbx-exec --new --raw --setup 'pip install -q canary' -c 'python -c "import canary; print(canary.WORD)"; env'
	[[ $output == installed* && $output != *hidden* ]]
	refute grep -r hidden "$SBX_CACHE_DIR"
}

@test "a setup gets the proxy, CA and registry settings, and no key" {
	echo my-roots >roots.pem
	printf 'registry=http://registry.invalid/\r\n//registry.invalid/:_authToken=hidden\r\n' >~/.npmrc
	https_proxy=http://proxy.invalid:1 SSL_CERT_FILE=$PWD/roots.pem OPENAI_API_KEY=hidden \
		expect 0 sbx-create --setup 'echo "$https_proxy $npm_config_registry"; cat "$SSL_CERT_FILE"; env; cat ~/.npmrc; true'
	[[ $stderr == *$'\nhttp://proxy.invalid:1 http://registry.invalid/\nmy-roots\n'* && $stderr != *hidden* ]]
}

@test "--allow limits a setup too, unless --setup-net is given" {
	serve files.py .
	line="curl -sf http://127.0.0.1:$port/"
	fails setup_failed "status 7" sbx-create --allow other.invalid --setup "$line"
	sbx-create --allow "127.0.0.1:$port" --setup "$line"
	sbx-create --allow other.invalid --setup-net --setup "$line # again"
}

@test "each attempt of the loop starts from the setup's files" {
	model "$(fenced 'touch lib/junk; exit 1' sh)" "$(fenced 'echo spoiled >lib/x; exit 1' sh)" "$(fenced 'ls lib; cat lib/x' sh)"
	expect 0 sbx-loop --no-judge --json --language shell --setup 'mkdir lib; echo made >lib/x' task
	holds '.result.stdout == "x\nmade\n"'
}

# bats test_tags=root
@test "a link in a setup cannot lead a mount point onto the host" {
	((EUID == 0)) || skip "only root can give the host a path beneath the guest's home"
	mkdir -m 777 canary && chmod 755 "$scratch"
	# The keeper's descriptor 6 is the state directory.
	line='mv ~/a ~/old; ln -s /proc/self/fd/6/../../../work/canary ~/a'
	sbx-list && chmod 755 "$SBX_STATE_DIR" "$SBX_STATE_DIR/local"
	# The new /home would hide a build that lies there.
	cp -r "$BUILD"/{bin,libexec} .
	expect 125 unshare -m sh -c 'mount -t tmpfs none /home && mkdir -p /home/user/a/b &&
		bin/sbx-create --mount /home/user/a/b --setup "$1"' sh "$line"
	# Where the setup is copied, its link meets the mount point instead.
	[[ $stderr == *"cannot place"* || $stderr == *"user/a': Is a directory"* ]]
	[[ ! $(ls -A canary) ]]
}

@test "an index's password shows neither in a setup's log nor where its tail is cut" {
	export PIP_INDEX_URL=https://me:canary%2Fpass%40word-canary@index.invalid/simple
	fails setup_failed '***@index.invalid' sbx-create --setup 'echo "$PIP_INDEX_URL"; printf %568s . | tr " " .; exit 1'
	[[ $output$stderr != *canary* ]]
	cat >spell.py <<-'END'
		import base64, os, time, urllib.parse as p
		url = os.environ["PIP_INDEX_URL"]
		word = p.unquote(p.urlsplit(url).password)
		for text in url, word, p.quote(word), p.quote(url, safe=""), base64.b64encode(f"me:{word}".encode()).decode():
		    for byte in text.encode():
		        os.write(1, bytes([byte])), os.write(2, b"\n"), time.sleep(0.001)
		    print()
		print(word * 30000, end="")
	END
	expect 0 sbx-create --mount spell.py --setup "python3 $PWD/spell.py"
	[[ $(sed 1d <<<"$stderr" | tr -s '*\n' | xargs) == 'https://me:*@index.invalid/simple * * https%3A%2F%2Fme%3A*%40index.invalid%2Fsimple * *' ]]
}

@test "a setup's passwords are hidden wherever they were given, and however they were typed" {
	mkdir ~/.pip
	printf '[global]\r\nextra-index-url =\r\n  https://canary-token-1:@a.invalid/\r\n  https://me:canary/2@3@b.invalid\r\n' >~/.pip/pip.conf
	echo 'registry="https://me:cnry@c.invalid/"' >~/.npmrc
	https_proxy=me:canary-proxy@d.invalid:1 GOPROXY=https://e.invalid,https://canary-token-2@f.invalid,direct \
		expect 0 sbx-create --env HF_TOKEN=canary-token-3 --env SSH_KEY=$'canary-line-1\ncanary-line-2\r' \
		--env PLAIN=http://g.invalid:80/a@b \
		--setup "env | tr -d '\r'; cat /tmp/.sbx-settings/*/pip/*; : $(printf %130s .) https://me:canary-in-the-line@h.invalid"
	[[ $stderr != *canary* && $stderr != *cnry* && $stderr == *PLAIN=http://g.invalid:80/a@b* ]]
	[[ $stderr == *'https://***:@a.invalid/'*'https://me:***@b.invalid'* && $stderr == *'e.invalid,https://***@f.invalid,direct'* ]]
	[[ $(cached) == *'https://me:***@h.invalid' ]]
}

@test "any password is hidden, in any spelling and however the output is cut, and nothing else is" {
	python3 -B "$TESTS/local/secrets_in_logs.py" "${SBX_TEST_SEED:-1}"
}
