# shellcheck shell=bash disable=SC2034,SC2154 # the variables belong to llm-local
# Finds llm-local's model and server, and downloads each once if it is missing.

DEFAULT_MODEL=Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF/qwen2.5-coder-1.5b-instruct-q4_k_m.gguf
DEFAULT_MODEL_REVISION=2ab9f8f42af02fc212effaef7c4850c885e965f4
DEFAULT_MODEL_SHA256=cc324af070c2ecbfd324a30884d2f951a7ff756aba85cb811a6ec436933bb046

RELEASE=b11146
declare -A RELEASE_ARCH=([x86_64]=x64 [aarch64]=arm64)
declare -A RELEASE_SHA256=(
	[x86_64]=c150306eb16b5ab696f76a8bdf810c35fd98a24e82158742e6fa28f420ff8410
	[aarch64]=4aeda6fe68831547e49b7fa87607383ca5352b3d72ca5f70d52ed265f58c131f
)

cache=$(cache_folder llm-local-v1)

# locked FUNCTION ARG...: two runs at once fetch a thing once.
locked() {
	local lock
	if ! { mkdir -p "$cache" && exec {lock}>"$cache/lock"; }; then
		die io_error "cannot write in '$cache'; set SBX_CACHE_DIR"
	fi
	flock -n "$lock" || { say "waiting for another download" && interruptibly flock "$lock"; }
	"$@"
	exec {lock}>&-
}

# download URL FILE SHA256 [TOKEN]: resumes a broken download.  FILE appears only when it is whole.
download() {
	local url=$1 file=$2 sum=$3 token=${4-} progress=(--silent --show-error)
	[[ ! -t 2 ]] || progress=(--progress-bar)
	say "downloading $url"
	# The token travels on stdin, out of ps, and curl does not send it on to another host.
	interruptibly curl -q --fail --location --proto-redir =https,http --retry 3 --connect-timeout 20 \
		--speed-limit 1 --speed-time 120 --continue-at - --create-dirs "${progress[@]}" \
		--header @- --output "$file.part" -- "$url" <<<"${token:+Authorization: Bearer $token}"
	case $? in
	0) ;;
	23) die disk_full "cannot write '$file'; free some space, or set SBX_CACHE_DIR" ;;
	33 | 36) rm -f "$file.part" && return 1 ;; # this server cannot resume
	*) return 1 ;;
	esac
	if [[ $sum && $(sha256sum <"$file.part") != "$sum  -" ]]; then
		rm -f "$file.part"
		die download_failed "$url does not have the expected SHA-256, so it was not kept"
	fi
	mv "$file.part" "$file"
}

is_gguf() {
	cmp -s -n 4 "$1" <(printf GGUF)
}

fetch_model() {
	local repo=$1 file=$2 revision=main sum=''
	[[ ! -e $model_file ]] || return 0
	[[ $model != "$DEFAULT_MODEL" ]] || revision=$DEFAULT_MODEL_REVISION sum=$DEFAULT_MODEL_SHA256
	download "${HF_ENDPOINT:-https://huggingface.co}/$repo/resolve/$revision/$file" "$model_file" \
		"$sum" "${HF_TOKEN-}" ||
		die download_failed "cannot download $model; check the name and the network, or give --model FILE"
	is_gguf "$model_file" || { rm -f "$model_file" && die download_failed "$model is not a GGUF model"; }
}

# Sets model_file.
find_model() {
	local part='[A-Za-z0-9_][A-Za-z0-9_.-]*'
	if [[ -f $model ]]; then
		model_file=$model
	elif [[ $model =~ ^($part/$part)/(($part/)*$part\.gguf)$ ]]; then
		model_file=$cache/models/$model
		[[ -e $model_file ]] || locked fetch_model "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
	else
		die usage "the model '$model' is neither a file nor OWNER/REPO/FILE.gguf"
	fi
	is_gguf "$model_file" ||
		die usage "'$model_file' is not a GGUF model; llama.cpp's convert_hf_to_gguf.py makes one"
}

# A conda environment cannot be moved, so a link, made last, says that an install is whole.
install_with_conda() {
	local conda
	conda=$(type -P micromamba mamba conda | head -n 1)
	[[ $conda && ! ${SBX_LLAMA_URL-} ]] || return 1
	say "installing llama.cpp from conda-forge"
	rm -rf "$cache/conda"
	interruptibly "$conda" create --yes --quiet --prefix "$cache/conda" --override-channels \
		--channel conda-forge llama.cpp </dev/null >&2 &&
		[[ -x $cache/conda/bin/llama-server ]] && ln -sfn conda/bin/llama-server "$server"
}

install_release() {
	local arch=${HOSTTYPE} found
	local url=https://github.com/ggml-org/llama.cpp/releases/download/$RELEASE
	url+=/llama-$RELEASE-bin-ubuntu-${RELEASE_ARCH[$arch]-$arch}.tar.gz
	local sum=${RELEASE_SHA256[$arch]-unknown}
	[[ ! ${SBX_LLAMA_URL-} ]] || url=$SBX_LLAMA_URL sum=${SBX_LLAMA_SHA256-}
	rm -rf "$cache/release"
	download "$url" "$cache/release.tar.gz" "$sum" && mkdir "$cache/release" &&
		tar -xzf "$cache/release.tar.gz" --no-same-owner -C "$cache/release" &&
		rm "$cache/release.tar.gz" &&
		found=$(find "$cache/release" -name llama-server -type f -printf 'release/%P' -quit) &&
		[[ $found ]] && "$cache/$found" --version >/dev/null 2>&1 && ln -sfn "$found" "$server"
}

# llama.cpp's own release comes first: conda-forge's build does without AVX, and is several times slower.
install_server() {
	[[ -x $server ]] || install_release || install_with_conda ||
		die download_failed "cannot get llama.cpp; install it, or give --server PATH"
}

# Sets server.
find_server() {
	[[ $server ]] || server=$(type -P llama-server) || {
		server=$cache/llama-server
		[[ -x $server ]] || locked install_server
	}
	type -P -- "$server" >/dev/null || die usage "--server '$server' is not a program"
	# It finds its libraries beside its real path.
	server=$(readlink -f "$(type -P -- "$server")")
}
