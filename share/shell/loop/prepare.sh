# shellcheck shell=bash disable=SC2154 # the variables are those of options.sh
# What sbx-loop does once, for all of its tasks.

# once COMMAND...: it ends when we do.  Sets failure, to its last record.
once() {
	failure=$(exec setpriv --pdeathsig TERM "$@" </dev/null) && return
	failure=${failure##*$'\n'}
	return 1
}

# Sets SBX_LOOP_PAGES.  A site is crawled once a day; files are read afresh, since they may be in work.
crawl_docs() {
	local cache key source lock folder=''
	cache=$(cache_folder docs-v1)
	for source in "${docs[@]}"; do
		[[ $source == *://* ]] || folder=$PWD
	done
	key=$(printf '%s\0' "${for_crawl[@]}" "${docs[@]}" "$folder" | sha256sum)
	export SBX_LOOP_PAGES=$cache/${key:0:32}.jsonl
	(umask 077 && mkdir -p "$cache") || die io_error "cannot write in '$cache'; set SBX_CACHE_DIR"
	# On one of many --hosts, each task comes here by itself.
	exec {lock}>"$SBX_LOOP_PAGES.lock" && flock "$lock"
	if [[ $folder || ! $(find "$SBX_LOOP_PAGES" -mtime -1 2>/dev/null) ]]; then
		find "$cache" -name '*.jsonl*' -mtime +7 -delete
		say "reading the documentation"
		once doc-crawl "${for_crawl[@]}" -o "$SBX_LOOP_PAGES" -- "${docs[@]}" || {
			! $RECORD_ERRORS || printf '%s\n' "$failure"
			exit "$FAILED"
		}
	fi
	exec {lock}>&-
}

# Where the sandbox's system has no pytest, it joins the set-up, and so is installed only once.
provide_pytest() {
	local find='import importlib.util as u, sys; sys.exit(3 if u.find_spec("pytest") is None else 0)'
	! $cloning || return 0
	sbx-exec --new "${dotenv[@]}" "${machine[@]}" -- python3 -c "$find" >/dev/null 2>&1
	(($? == 3)) || return 0
	export SBX_LOOP_PYTEST=true
	add_pytest_to_setup
}

# Or each task that waited for it would run it anew after a failure.
make_setup() {
	once sbx-exec --new "${dotenv[@]}" "${for_create[@]}" --no-fail -- true
}
