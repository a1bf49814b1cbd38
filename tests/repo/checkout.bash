# Helpers that make a checkout on the host, and look at it.
load ../helpers/common

# write PATH [LINE...]: makes the file and its directories.
write() {
	[[ $1 != */* ]] || mkdir -p "${1%/*}"
	printf '%s\n' "${@:2}" >"$1"
}

# commit DIR: makes the directory a repository, and commits what is in it.
commit() {
	git init -q --template= "$1"
	git -C "$1" add -A 2>/dev/null
	git -C "$1" -c user.name=a -c user.email=a@example.invalid commit -qm files
}

# lists DIR PATHS: checks that these are the repository's files.
lists() {
	local listed
	listed=$(sbx-pick --list "$1" | tr '\0' ' ')
	echo "listed: $listed"
	[[ $listed == "$2 " ]]
}

# Prints a description of the directory that any write to it changes.
snapshot() {
	find "$1" -printf '%p %m %s %C@\n' | sort
}

KEY=$'-----BEGIN PRIVATE KEY-----\nc2VjcmV0\n-----END PRIVATE KEY-----'
export KEY
