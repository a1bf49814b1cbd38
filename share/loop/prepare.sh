# shellcheck shell=bash disable=SC2154 # the variables are those of options.sh
# What sbx-loop does once, for all of its tasks.

# Sets SBX_LOOP_PAGES.  A site is crawled once a day; files are read afresh, since they may be in work.
crawl_docs() {
	local cache key source failure folder=''
	cache=$(cache_folder docs-v1)
	for source in "${docs[@]}"; do
		[[ $source == *://* ]] || folder=$PWD
	done
	key=$(printf '%s\0' "${for_crawl[@]}" "${docs[@]}" "$folder" | sha256sum)
	export SBX_LOOP_PAGES=$cache/${key:0:32}.jsonl
	(umask 077 && mkdir -p "$cache") || die io_error "cannot write in '$cache'; set SBX_CACHE_DIR"
	[[ $folder || ! $(find "$SBX_LOOP_PAGES" -mtime -1 2>/dev/null) ]] || return 0
	find "$cache" -name '*.jsonl' -mtime +7 -delete
	say "reading the documentation"
	failure=$(doc-crawl "${for_crawl[@]}" -o "$SBX_LOOP_PAGES" -- "${docs[@]}") && return
	! $RECORD_ERRORS || tail -n 1 <<<"$failure"
	exit "$FAILED"
}

# Where the sandbox's system has no pytest, it joins the set-up, and so is installed only once.
provide_pytest() {
	local find='import importlib.util as u, sys; sys.exit(3 if u.find_spec("pytest") is None else 0)'
	local extra install='python3 -m pip install --quiet pytest'
	! $cloning || return 0
	sbx-exec --new -b "$backend" "${image[@]}" -- python3 -c "$find" >/dev/null 2>&1
	(($? == 3)) || return 0
	if [[ $setup ]]; then
		extra=(--setup "($setup"$'\n'") && $install")
	else
		extra=(--setup "$install" --setup-net)
	fi
	per_task=("${per_task[@]:0:own_words}" "${extra[@]}" "${per_task[@]:own_words}")
}

# The format's version, for whoever reads the folder later.
start_log() {
	{ mkdir -p "$log" && echo 'sbx-loop log 1' >"$log/format"; } 2>/dev/null ||
		die io_error "cannot write in --log '$log'"
}
