# shellcheck shell=bash
# --hosts: packs the user's files as a local run would choose them, and keeps a copy on each host.
#
# A copy has these parts:
#   root/     each file at its absolute path, so that one option's files can lie among another's
#   links/    a link for each option that names one, since a sandbox gets the link's own name
#   repo      a link to the repository, whose files the list "tracked" names

packing=''   # a private directory, while the files are on their way
copy_name='' # how the name of each host's copy starts
holder=''    # the descriptor that keeps the copies; only sbx-each may hold it
left_out=()  # the tests with which find skips files

# The host removes its copy when the connection ends, which it does even if sbx-loop is killed.
# The repository gets an index, so that it has the files that git tracks although it would ignore them.
# shellcheck disable=SC2016 # The host's shell expands these.
KEEP_COPY=(
	'copy=$(mktemp -d "${TMPDIR:-/tmp}/$1.XXXXXX") || exit;'
	'remove() { chmod -R u+rwX "$copy"; rm -rf "$copy"; }; trap remove EXIT; umask 022;'
	'head -c "$2" | tar -xipf - --no-same-owner --warning=no-timestamp -C "$copy" || exit;'
	'if [ -d "$copy/repo" ] && [ ! -d "$copy/repo/.git" ]; then'
	'(cd "$copy/repo" && rm -f .git && git init -q --template= &&'
	'git update-index --add --info-only -z --stdin) <"$copy/tracked" >&2 || exit; fi;'
	': >"$copy/ready"; echo ready; cat >/dev/null'
)

# real_path VARIABLE PATH OPTION...: unlike $(realpath), this keeps a newline at the end of a name.
real_path() {
	IFS= read -rd '' "$1" < <(realpath -z "${@:3}" -- "$2")
}

# list_tree PATH TEST...: lists what sbx-put would copy, but for what passes one of find's tests.
list_tree() {
	local real
	real_path real "$1"
	printf '%s\0' "$real"
	find "$real" -mindepth 1 \( -name '.env*' "${left_out[@]}" "${@:2}" \) -prune -o -type f,d,l -print0
}

# list_project DIRECTORY: lists what --repo would give, relative to the directory.
list_project() {
	sbx-pick --list "${for_put[@]}" "${for_digest[@]}" -- "$1"
}

# beneath DIRECTORY: puts the directory, and then the directory before each name of stdin.
beneath() {
	local name
	printf '%s\0' "$1"
	while IFS= read -rd '' name; do
		printf '%s\0' "$1/$name"
	done
}

# As in sbx-check, links among cases are followed.
list_cases() {
	local real
	real_path real "$1"
	find -L "$real" -mindepth 1 -name '.*' -prune -o -type f \( -name '*.in' -o -name '*.ans' -o -name '*.out' \) -print0
}

list_suite() {
	local name generated=()
	for name in .git .hg .svn .jj __pycache__ node_modules .venv venv .tox .{mypy,pytest,ruff}_cache; do
		generated+=(-o -name "$name")
	done
	list_tree "$1" "${generated[@]}"
}

in_sent_repository() {
	[[ -d $1 && -d ${opt[repo]-} ]] && lies_in "$1" "${opt[repo]}"
}

# list_files OPTION PATH: prints the files to send as they are.  Links that are to be followed go to descriptor 3.
list_files() {
	local real
	real_path real "$2"
	case $1 in
	--put) list_tree "$2" ;;
	--tests)
		if in_sent_repository "$2"; then list_project "$2" | beneath "$real"; else list_suite "$2"; fi
		;;
	--cases) printf '%s\0' "$real" && list_cases "$2" >&3 ;;
	--hidden)
		if [[ $(list_cases "$2" | grep -cz '\.in$') == 0 ]]; then list_suite "$2"; else list_files --cases "$2"; fi
		;;
	--repo)
		list_project "$2" >"$packing/meta/tracked" && ln -sfn "root$real" "$packing/meta/repo" &&
			beneath "$real" <"$packing/meta/tracked"
		;;
	esac
}

# pack_path OPTION PATH: lists the files, and sets `place` to the path within the copy.
pack_path() {
	local real name=${2%"${2##*[!/]}"} links
	list_files "$@" || return
	real_path real "$2"
	place=root$real
	if [[ /$name == */@(.|..) ]]; then
		place+=/.
	elif [[ -L $name ]]; then
		mkdir -p "$packing/meta/links" && links=$(mktemp -d "$packing/meta/links/XXXXXX") || return
		place=links/${links##*/}/${name##*/}
		ln -s "../../root$real" "$packing/meta/$place"
	fi
}

# The same for --setup-file, whose place in the workdir is what follows a /./ in its path.
pack_setup_file() {
	local path=$1 base rest real
	! given repo || path=$(ask_about_setup_files place "${opt[repo]}" "$path")
	if [[ $path == */./* ]]; then
		base=${path%/./*}/ rest=${path##*/./}
	elif [[ $path != /* && /$path/ != */../* ]]; then
		base=. rest=$path
	else
		base=$(dirname -- "$path") rest=$(basename -- "$path")
	fi
	real_path base "$base"
	place=root$base/./$rest
	real_path real "$base/$rest" -s
	if [[ -d $path ]]; then
		list_project "$path" >"$packing/project" && beneath "$real" <"$packing/project" >"$packing/listed" || return
		# A directory that is reached through a link has to arrive as a directory.
		printf '%s\0' "$real" >&3 && tail -zn +2 "$packing/listed"
	else
		printf '%s\0' "$real" >&3
	fi
	ask_about_setup_files unnamed "$path" | xargs -0r realpath -zs -- >&3
}

# The log and this run's own output differ from one run to the next, so they stay here too.
choose_left_out() {
	local path real
	exclude_own_output
	for path in "${excluded[@]}" "${opt[log]-}" "${for_digest[@]}"; do
		[[ $path == --exclude || ! -e $path ]] || { real_path real "$path" && left_out+=(-o -samefile "$real"); }
	done
}

# The login ".." stands for those in a file of parallel's own, so nothing can be sent to it.
names_local_file() {
	[[ $1 == --@(put|tests|cases|hidden|repo|setup-file) && -e $2 && ,${hosts[*]}, != *[,\ ]..[,\ ]* ]]
}

begin_packing() {
	local path here=()
	for path in "${setup_files[@]}"; do
		[[ ! -e $path ]] || here+=("$path")
	done
	local setup_files=("${here[@]}")
	((${#here[@]} == 0)) || validate_setup_files
	{ packing=$(mktemp -d) && mkdir "$packing/meta"; } || die io_error "cannot pack the files for the --hosts; set TMPDIR"
	trap 'rm -rf "$packing"' EXIT
	copy_name=sbx-loop-$SRANDOM$SRANDOM
	choose_left_out
}

# pack_option OPTION PATH: sets `place`.
pack_option() {
	if [[ $1 == --setup-file ]]; then
		pack_setup_file "$2"
	else
		pack_path "$@"
	fi >>"$packing/plain" 3>>"$packing/followed"
}

# archive LIST OPTION...
archive() {
	sed -z 's|^/*||; s|^$|.|' "$packing/$1" | LC_ALL=C sort -zu |
		tar -c -C / --format=posix --null --no-recursion --hard-dereference --transform 's|^|root/|S' "${@:2}" -T -
}

# Prints a digest of the files that are sent, without their times.
digest_sent_files() {
	LC_ALL=C sort -zu "$packing"/{plain,followed} |
		xargs -0r sh -c 'find "$@" -maxdepth 0 -printf "%p %y %m %l\n" -xtype f -exec sha256sum {} +' sh | sha256sum
}

# login_command LIST LOGIN: appends the command that runs a shell line at one of parallel's logins.
login_command() {
	local login=$2 words
	[[ $login != @* ]] || login=${login#*/}
	[[ ! $login =~ ^[0-9]+/(.*) ]] || login=${BASH_REMATCH[1]}
	if [[ $login == : ]]; then
		words='sh -c'
	elif [[ $login == *' '* ]]; then
		words=$login
	elif [[ $login =~ ^([^:]*):([0-9]+)$ ]]; then
		words="$PARALLEL_SSH -p ${BASH_REMATCH[2]} ${BASH_REMATCH[1]@Q}"
	else
		words="$PARALLEL_SSH ${login@Q}"
	fi
	# As for parallel, PARALLEL_SSH and a login with a blank in it are the user's own shell text.
	append "$1" sh -c "exec $words \"\$1\"" sh
}

# send_files LOGIN...: returns once each host has its copy, or has failed.
send_files() {
	local login connect size waiter answer answers=() script="${KEEP_COPY[*]}"
	{ archive followed --dereference && archive plain && tar -c -C "$packing/meta" --mode=go= .; } >"$packing/archive" ||
		die io_error "cannot pack the files for the --hosts"
	size=$(stat -c %s "$packing/archive")
	# Nothing is written to this pipe.  It stays open for as long as the batch runs.
	mkfifo "$packing/running" && exec {holder}<>"$packing/running"
	exec {waiter}<"$packing/running"
	for login; do
		connect=()
		login_command connect "$login"
		exec {answer}< <(
			exec {holder}>&-
			exec "${connect[@]}" "bash -c ${script@Q} bash $copy_name $size" \
				< <(exec cat "$packing/archive" - <&"$waiter" 2>/dev/null)
		)
		answers+=("$answer")
	done
	for answer in "${answers[@]}"; do
		grep -qx ready <&"$answer" || say "warning: cannot send the files to '$1', so it will solve no task"
		shift
	done
	rm -rf "$packing"
}
