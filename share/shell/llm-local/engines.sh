# shellcheck shell=bash
# Finds the program that runs the model, llama-server or ollama, and installs one if there is none.
# An install ends by making a link in the cache, so a link means that the install is whole.

# archives ENGINE: prints a URL and its SHA-256 for each archive that the engine needs on this processor.
archives() {
	# shellcheck disable=SC2016 # jq's variables
	table engines.json --arg engine "$1" --arg arch "$HOSTTYPE" '.[$engine][$arch][]? | "\(.url) \(.sha256)"'
}

# publish NAME DIRECTORY FLAG: links the program, which is somewhere in that directory of the cache, if it runs
# with that flag.  `ollama --version` would call the user's own server.
publish() {
	local found
	found=$(find "$cache/$2" -name "$1" -type f -printf '%P' -quit)
	if [[ ! $found ]]; then
		fail download_failed "the download holds no $1"
	elif ! "$cache/$2/$found" "$3" >/dev/null 2>"$scratch/error"; then
		fail download_failed "its $1 does not run here: $(head -n 1 "$scratch/error")"
	else
		ln -sfn "$2/$found" "$cache/$1"
	fi
}

# install_into DIRECTORY FUNCTION: leaves the directory of the cache only if the function succeeds.
install_into() {
	unfinished=$cache/$1
	rm -rf "$unfinished"
	"$2" && unfinished='' && return
	rm -rf "$unfinished"
	unfinished=''
	return 1
}

unpack_tar() {
	tar -xf "$1" --no-same-owner -C "$2" || fail download_failed "cannot unpack ${1##*/}"
}

install_llama_release() {
	local url=${SBX_LLAMA_URL-} sum=${SBX_LLAMA_SHA256-} status
	[[ $url ]] || read -r url sum < <(archives llama.cpp) ||
		fail download_failed "no release is pinned for $HOSTTYPE" || return
	download "$url" "$cache/release.tar.gz" "$sum" && mkdir "$cache/release" || return
	unpack_tar "$cache/release.tar.gz" "$cache/release" && publish llama-server release --version
	status=$?
	rm "$cache/release.tar.gz"
	return "$status"
}

# A conda package is a zip file that holds a tar file.  These packages find each other by relative paths.
install_ollama_packages() {
	local packages package url directory=$cache/ollama-packages
	mapfile -t packages < <(archives ollama)
	((${#packages[@]})) || fail download_failed "no package is pinned for $HOSTTYPE" || return
	type -P zstd >/dev/null || fail download_failed "unpacking it needs zstd; install that" || return
	for package in "${packages[@]}"; do
		url=${package% *}
		[[ ! ${CONDA_CHANNEL_ALIAS-} ]] || url=${CONDA_CHANNEL_ALIAS%/}/${url#*//*/}
		download "$url" "$cache/${url##*/}" "${package#* }" || return
		python3 -I -m zipfile -e "$cache/${url##*/}" "$directory/zip" &&
			unpack_tar "$directory"/zip/pkg-*.tar.zst "$directory" ||
			fail download_failed "cannot unpack ${url##*/}" || return
		rm -r "$directory/zip" "${cache:?}/${url##*/}"
	done
	publish ollama ollama-packages --help
}

# The user's own client knows their mirror, and the packages for any processor.
install_ollama_with_conda() {
	say "installing Ollama with ${conda##*/}"
	interruptibly "${TIED[@]}" "$conda" create --yes --quiet --prefix "$cache/ollama-conda" \
		--override-channels --channel conda-forge 'ollama=*=cpu*' </dev/null >&2 ||
		fail download_failed "$reason; ${conda##*/} could not install it either" || return
	publish ollama ollama-conda --help
}

# conda-forge's llama.cpp does without AVX.  Its Ollama picks the best instructions when it starts.
install_ollama() {
	local conda
	[[ -x $cache/ollama ]] || install_into ollama-packages install_ollama_packages && return
	conda=$(type -P micromamba mamba conda | head -n 1)
	[[ $conda ]] && install_into ollama-conda install_ollama_with_conda
}

is_ollama() {
	[[ ${1##*/} == ollama* ]]
}

# Sets server to an engine that is here already.  Whoever names an archive of llama.cpp wants no Ollama.
find_installed_server() {
	server=$(type -P llama-server "$cache/llama-server" | head -n 1)
	[[ $server || ${SBX_LLAMA_URL-} ]] || server=$(type -P ollama "$cache/ollama" | head -n 1)
	[[ $server ]]
}

install_server() {
	local first
	find_installed_server || install_into release install_llama_release && return
	first="cannot get llama.cpp ($reason)"
	[[ ! ${SBX_LLAMA_URL-} ]] || die "$reason_code" "$first; install it, or give --server PATH"
	say "$first, so trying conda-forge's Ollama"
	install_ollama ||
		die "$reason_code" "$first or Ollama ($reason); install either, or give --server PATH. $KEY_ADVICE"
}

# Sets server.
find_server() {
	[[ $server ]] || find_installed_server || { locked install_server && find_installed_server; }
	type -P -- "$server" >/dev/null || die usage "--server '$server' is not a program"
	server=$(type -P -- "$server")
}

# Sets importer to an Ollama.  The caller holds the lock.
find_importer() {
	importer=$server
	is_ollama "$importer" || importer=$(type -P ollama) || {
		importer=$cache/ollama
		install_ollama || fail "$reason_code" "cannot get Ollama, which converts it ($reason)"
	}
}
