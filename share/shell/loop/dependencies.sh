# shellcheck shell=bash
# Suggests the --setup that would give a repository's check the packages that it lacks.  The patterns
# and lines are the field "dependencies" of the table of languages; see sbx-languages(7).

# Prints a row for each rule: its language's pattern, its installer, and its own fields.
# shellcheck disable=SC2016 # The variables are jq's.
dependency_rules() {
	local tables=("$LOOP/../../languages.json") own=${SBX_CONFIG_DIR:-${XDG_CONFIG_HOME:-${HOME-}/.config}/sbx}/languages.json
	[[ ! -f $own ]] || tables+=("$own")
	jq -rs 'map(map_values(.dependencies // empty)) | add | to_entries[] | .key as $language | .value
		| .missing as $missing | .rules[]
		| [$missing, $language, .installer // "", .manifest, .holds // "", .files // "", .setup] | join("\u001f")' "${tables[@]}"
}

# Prints the repository's files, but no link, since --setup-file would follow it, and no name that needs quotes.
plain_files() {
	local path
	sbx-pick --list "${for_put[@]}" "${withheld[@]/#/--exclude=}" -- "${opt[repo]}" | tr '\0\n' '\n?' |
		LC_ALL=C grep -x '[A-Za-z0-9_.][-A-Za-z0-9_./]*' | while read -r path; do
		[[ -L ${opt[repo]}/$path ]] || echo "$path"
	done
}

# files_matching DIRECTORY/ PATTERN: prints the matching paths, as seen from that directory.
files_matching() {
	sed -n "s|^${1//./\\.}||p" "$scratch/plain-files" | grep -Ex -- "$2"
}

# Prints the fewest paths that give the whole repository, without what is kept from sandboxes.
whole_repository() {
	local path kept=()
	for path in "${withheld[@]}" "${for_put[@]}"; do
		[[ $path == --exclude ]] || kept+=("$(realpath -m --relative-to "${opt[repo]}" -- "$path")")
	done
	printf '%s\n' "${kept[@]}" | awk -F / '
		NR == FNR { for (i = 1; i <= NF && $1 != ".."; i++) { split_up[at = i > 1 ? at "/" $(i - 1) : "."] }; next }
		{ at = "."; for (i = 1; at in split_up; i++) at = at "/" $i; if (!seen[at]++) print at }' - "$scratch/plain-files"
}

# apply_rules DIRECTORY/ LANGUAGE: adds to the caller's arrays, files and lines.  Fails if no rule applies.
apply_rules() {
	local language installer manifest holds others line found used=' '
	while IFS=$'\x1f' read -r _ language installer manifest holds others line; do
		[[ $language == "$2" && $used != *" [$installer] "* ]] || continue
		mapfile -t found < <(files_matching "$1" "$manifest")
		((${#found[@]})) || continue
		[[ ! $holds ]] || (cd -- "${opt[repo]}/$1" && grep -Eq -- "$holds" "${found[@]}") || continue
		used+="[$installer] "
		[[ ! $line =~ (.*)\{([^{}]*)manifest\}(.*) ]] ||
			line=${BASH_REMATCH[1]}${found[*]/#/${BASH_REMATCH[2]}}${BASH_REMATCH[3]}
		lines+=("${1:+(cd ${1%/} && }$line${1:+)}")
		[[ $others != . ]] || needs_all=true
		mapfile -t found < <(files_matching "$1" "$manifest${others:+|$others}")
		files+=("${found[@]/#/$1}")
	done <"$scratch/rules"
	[[ $used != ' ' ]]
}

# Prints each language whose pattern for a missing package matches the check's output.
languages_that_lack() {
	local missing language
	cut -d $'\x1f' -f 1,2 "$scratch/rules" | uniq | while IFS=$'\x1f' read -r missing language; do
		! grep -Eq -- "$missing" "$scratch/complaints" || echo "$language"
	done
}

quoted() {
	if [[ $1 =~ ^[-A-Za-z0-9_./]+$ ]]; then printf %s "$1"; else printf %s "${1@Q}"; fi
}

# suggest_setup FILE: the file holds the record of a first check.
suggest_setup() {
	local language directory path line options='' needs_all=false languages files=() lines=()
	# The loop may have added a setup of its own, but the model is told only of the user's.
	[[ " ${for_briefing[*]} " != *' --setup '* && $(<"$1") != *'"check":{"passed":true'* ]] && ! given from || return 0
	jq -r '.result, .check, .error | .. | strings' "$1" >"$scratch/complaints" 2>/dev/null
	dependency_rules >"$scratch/rules" 2>/dev/null
	mapfile -t languages < <(languages_that_lack)
	((${#languages[@]})) || return 0
	plain_files >"$scratch/plain-files" 2>/dev/null
	for language in "${languages[@]}"; do
		apply_rules '' "$language" || while read -r directory; do
			apply_rules "$directory" "$language"
		done < <(grep -o '^[^/]*/' "$scratch/plain-files" | uniq | head -n 50)
	done
	((${#lines[@]})) || return 0
	! $needs_all || mapfile -t files < <(whole_repository)
	for path in "${files[@]}"; do
		path=${opt[repo]%/}/${path#./}
		options+=" --setup-file $(quoted "${path%/.}")"
	done
	printf -v line '%s && ' "${lines[@]}"
	say "the check seems to lack a dependency; to install the project's, add:$options${opt[allow]+ --setup-net} --setup $(quoted "${line% && }")"
}
