# shellcheck shell=bash
# Downloads into llm-local's cache.  A function that fails returns 1 and leaves the cause in $reason,
# so that its caller can try something else.

# Whoever changes what a path in the cache means must raise this.  A new path needs no new version.
CACHE_FORMAT=1
cache=$(cache_directory "llm-local-v$CACHE_FORMAT")
reason='' reason_code='' partial=''

# fail CODE REASON
fail() {
	reason_code=$1 reason=$2
	return 1
}

# table NAME JQ-ARG...: queries one of our tables, or the user's own copy of it.
table() {
	local file=${SBX_CONFIG_DIR:-${XDG_CONFIG_HOME:-${HOME-}/.config}/sbx}/local/$1
	[[ -e $file ]] || file=$share/shell/llm-local/$1
	jq -r "${@:2}" "$file"
}

# locked FUNCTION ARG...: two runs at once fetch a thing once.
locked() {
	local lock status
	if ! { mkdir -p "$cache" && exec {lock}>"$cache/lock"; }; then
		die io_error "cannot write in '$cache'; set SBX_CACHE_DIR"
	fi
	flock -n "$lock" || { say "waiting for another download" && interruptibly "${TIED[@]}" flock "$lock"; }
	"$@"
	status=$?
	exec {lock}>&-
	return "$status"
}

show_size() {
	numfmt --to=si --round=nearest --suffix=B "$1"
}

size_of() {
	stat -c %s -- "$1" 2>/dev/null || echo 0
}

# has_room BYTES
has_room() {
	local free
	free=$(($(stat -f -c '%a * %S' "$cache")))
	((free >= $1)) ||
		fail disk_full "it needs $(show_size "$1") of disk, and '$cache' has $(show_size "$free"); free some space, or set SBX_CACHE_DIR"
}

# start_curl URL TOKEN OPTION...: runs curl in the background.
# The token travels on stdin, out of ps, and curl does not send it on to another host.
start_curl() {
	"${TIED[@]}" curl -q --fail --location --proto-redir =https,http --connect-timeout 15 \
		--speed-limit 1 --speed-time 120 --header @- --dump-header "$scratch/headers" \
		--write-out '%{http_code} %{errormsg}' "${@:3}" -- "$1" \
		<<<"${2:+Authorization: Bearer $2}" >"$scratch/curl" &
}

# await_curl URL: returns curl's status, and sets http_status.
await_curl() {
	local status message host=${1#*//}
	wait $!
	status=$?
	read -r http_status message <"$scratch/curl"
	host=${host%%/*}
	# The status is 000 if it was a proxy that refused.
	((status != 22)) || [[ $http_status == 000 ]] || message="the answer was HTTP $http_status"
	((status == 0)) || fail download_failed "cannot download ${1##*/} from ${host##*@}: $message"
	return "$status"
}

last_header() {
	tr -d '"\r' <"$scratch/headers" | sed -n "s/^$1: *\($2\)\$/\1/Ip" | tail -n 1
}

# probe URL [TOKEN]: sets remote_size, which is 0 if the server does not say, and remote_sha256, which
# Hugging Face gives for large files.  Fails only if the server cannot be reached.
probe() {
	remote_size=0 remote_sha256=''
	start_curl "$1" "${2-}" --silent --head --max-time 60 --output /dev/null
	if ! await_curl "$1"; then
		[[ $http_status == [45]* ]]
		return
	fi
	remote_size=$((10#0$(last_header content-length '[0-9]\{1,15\}')))
	remote_sha256=$(last_header x-linked-etag '[0-9a-f]\{64\}')
}

# Prints a line for each tenth of the file that takes a while, and at least two lines a minute.
show_progress() {
	local since=$SECONDS shown now
	shown=$(size_of "$partial")
	while kill -0 $! 2>/dev/null; do
		sleep 0.05
		((SECONDS - since >= 2)) || continue
		now=$(size_of "$partial")
		((SECONDS - since >= 30 || (remote_size && now - shown >= remote_size / 10))) || continue
		say "downloaded $(show_size "$now")${1:+ of $1 ($((100 * now / remote_size))%)}"
		since=$SECONDS shown=$now
	done
}

# transfer URL TOKEN: completes $partial, and goes on after a broken connection if it got further.
transfer() {
	local before status total='' progress=(--silent) restarted=false
	((remote_size == 0)) || total=$(show_size "$remote_size")
	[[ ! -t 2 ]] || ((remote_size < 1000000)) || progress=(--progress-bar)
	while :; do
		before=$(size_of "$partial")
		((remote_size == 0 || before != remote_size)) || return 0
		if ((before)); then
			say "resuming ${1##*/} at $(show_size "$before")${total:+ of $total}"
		elif [[ $http_status != 4* ]]; then # else the probe found that there is no such file
			say "downloading ${1##*/}${total:+ ($total)}"
		fi
		start_curl "$1" "$2" "${progress[@]}" --retry 3 --continue-at - --create-dirs --output "$partial"
		[[ -t 2 ]] || show_progress "$total"
		await_curl "$1" && return
		status=$?
		if ((status == 23)); then
			fail disk_full "cannot write '$partial'; free some space, or set SBX_CACHE_DIR"
			return
		elif ((status == 33 || status == 36)) && ! $restarted; then # this server cannot resume
			rm -f "$partial"
			restarted=true
		else
			(($(size_of "$partial") > before)) || return 1
		fi
	done
}

has_sha256() {
	((remote_size < 500000000)) || say "checking its SHA-256"
	interruptibly "${TIED[@]}" sha256sum <"$partial" >"$scratch/sum"
	[[ $(<"$scratch/sum") == "$1  -" ]]
}

# download URL FILE SHA256 [TOKEN]: resumes a broken download.  FILE appears only when it is whole.
download() {
	local url=$1 file=$2 sum=$3 token=${4-} resumed
	[[ ! -e $file ]] || return 0
	resumed=$(size_of "$file.part")
	probe "$url" "$token" && has_room $((remote_size - resumed)) || return
	partial=$file.part sum=${sum:-$remote_sha256}
	transfer "$url" "$token" || return
	if [[ ! $sum ]] || has_sha256 "$sum"; then
		mv "$partial" "$file"
		return
	fi
	rm -f "$partial"
	if ((resumed)); then # the part may have been of an older file
		download "$@"
	else
		fail download_failed "${url##*/} does not have the expected SHA-256, so it was not kept"
	fi
}
