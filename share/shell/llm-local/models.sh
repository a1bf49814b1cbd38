# shellcheck shell=bash disable=SC2016 # The variables in single quotes are jq's.
# Finds the model as a GGUF file in the cache, and downloads or converts it once if it is missing.

PART='[A-Za-z0-9_][A-Za-z0-9_.-]*'
GGUF_NAME="^($PART/$PART)/(($PART/)*$PART\\.gguf)\$"
# A repository may have any of these beside its config.json and its weights.
OPTIONAL_FILES=(tokenizer.json tokenizer.model tokenizer_config.json special_tokens_map.json
	added_tokens.json generation_config.json chat_template.jinja model.safetensors.index.json)

is_gguf() {
	cmp -s -n 4 "$1" <(printf GGUF)
}

# cached NAME: prints where that model is kept.
cached() {
	[[ $1 == *.gguf ]] && echo "$cache/models/$1" || echo "$cache/converted/$1.gguf"
}

# row NAME FILTER: prints something of that model's row of the table, or nothing.
row() {
	table models.json --arg name "$1" ".[] | select(.name == \$name) | $2 // empty"
}

default_models() {
	table models.json '.[] | select(.by_name_only | not) | .name'
}

# locate NAME REPO FILE: sets base, the URL of the model's files, and pins, their checksums.
# A mirror may serve only main.  The checksums then show whether that is still the pinned revision.
locate() {
	local revision file sum repo=${HF_ENDPOINT:-https://huggingface.co}
	repo=${repo%/}/$2/resolve
	while read -r file sum; do
		pins[$file]=$sum
	done < <(row "$1" '(.files | to_entries[]? | "\(.key) \(.value)")')
	revision=$(row "$1" .revision)
	base=$repo/${revision:-main}
	probe "$base/$3" "${HF_TOKEN-}" || return
	[[ $http_status == 200 ]] || base=$repo/main
}

# hub_download FILE TARGET
hub_download() {
	download "$base/$1" "$2" "${pins[$1]-}" "${HF_TOKEN-}"
}

fetch_gguf() {
	[[ $1 =~ $GGUF_NAME ]]
	local repo=${BASH_REMATCH[1]} file=${BASH_REMATCH[2]}
	locate "$1" "$repo" "$file" && hub_download "$file" "$model_file" || return
	is_gguf "$model_file" || { rm -f "$model_file" && fail download_failed "it is not a GGUF model"; }
}

# A mirror may not list a repository's files, so each is asked for by name.
fetch_small_files() {
	local file
	for file in "${OPTIONAL_FILES[@]}"; do
		[[ ${#pins[@]} == 0 || ${pins[$file]-} ]] || continue
		hub_download "$file" "$directory/$file" || [[ ! ${pins[$file]-} && $http_status == 40[34] ]] || return
	done
}

# Sets shards, the names of the files that hold the weights.
list_shards() {
	local shard index=$directory/model.safetensors.index.json
	shards=(model.safetensors)
	[[ ! -e $index ]] || mapfile -t shards < <(jq -r '.weight_map | [.[]] | unique[]' "$index" 2>/dev/null)
	for shard in "${shards[@]:-}"; do
		[[ $shard =~ ^$PART\.safetensors$ ]] ||
			fail download_failed "its ${index##*/} does not name plain safetensors files" || return
	done
}

# While it converts, Ollama holds two more copies of the weights.
has_room_to_convert() {
	local shard needed=0
	for shard in "${shards[@]}"; do
		probe "$base/$shard" "${HF_TOKEN-}" || return
		needed=$((needed + 3 * remote_size - $(size_of "$directory/$shard") - $(size_of "$directory/$shard.part")))
	done
	has_room "$needed"
}

# run_importer [QUANTIZATION TARGET]: keeps the download after a failure only if more disk would help.
run_importer() {
	rm -rf "$cache/converting"
	interruptibly "${TIED[@]}" setsid "${PYTHON[@]}" "$share/shell/llm-local/convert.py" "$importer" "$directory" \
		"$cache/converting" "$@" </dev/null >"$scratch/error" && return
	if grep -qi 'no space left' "$scratch/error"; then
		fail disk_full "the disk filled up while it was converted; free some space, or set SBX_CACHE_DIR"
	else
		rm -rf "$directory"
		fail download_failed "Ollama cannot convert it: $(head -c 500 "$scratch/error")"
	fi
}

fetch_safetensors() {
	local directory=$cache/safetensors/$1 shards shard importer quantization
	locate "$1" "$1" config.json && hub_download config.json "$directory/config.json" &&
		fetch_small_files && list_shards && has_room_to_convert && find_importer && run_importer || return
	for shard in "${shards[@]}"; do
		hub_download "$shard" "$directory/$shard" || return
	done
	quantization=$(row "$1" .quantize)
	say "converting $1 to GGUF, which may take some minutes"
	run_importer "${quantization:-q4_K_M}" "$model_file" && rm -rf "$directory"
}

# fetch_model NAME: sets model_file.  The caller holds the lock.
fetch_model() {
	local base kind=safetensors
	local -A pins=()
	model_file=$(cached "$1")
	[[ ! -e $model_file ]] || return 0
	[[ $1 != *.gguf ]] || kind=gguf
	say "fetching $1"
	"fetch_$kind" "$1" && return
	# Only weights are worth resuming.
	[[ $(find "$cache/safetensors/$1" -name '*.safetensors*' ! -name '*.json' 2>/dev/null) ]] ||
		rm -rf "${cache:?}/safetensors/$1"
	return 1
}

# Takes the first model of the table that can be had, and notes the choice for later runs.
fetch_default_model() {
	local name other tried=''
	for name in "${defaults[@]}"; do
		if fetch_model "$name"; then
			echo "$name" >"$cache/default-model"
			for other in "${defaults[@]}"; do
				rm -rf "$(cached "$other").part" "${cache:?}/safetensors/$other"
			done
			return
		fi
		say "cannot get $name: $reason"
		tried+="${tried:+; }$name ($reason)"
	done
	die "$reason_code" "no model could be had. Tried $tried. Give --model FILE, or a mirror in HF_ENDPOINT. $KEY_ADVICE"
}

# Sets model to the best of the table if it is here, or else to the one that an earlier run settled for.
find_cached_default() {
	for model in "${defaults[0]}" "$(cat "$cache/default-model" 2>/dev/null)"; do
		model_file=$(cached "$model")
		[[ ! -e $model_file ]] || return 0
	done
	return 1
}

choose_default_model() {
	find_cached_default || { fetch_default_model && find_cached_default; }
}

find_default_model() {
	local defaults about why='it is the first choice'
	mapfile -t defaults < <(default_models)
	((${#defaults[@]})) || die invalid_config "local/models.json is not a list of models"
	find_cached_default || locked choose_default_model
	[[ $model == "${defaults[0]}" ]] ||
		why="no better one could be had; remove '$cache/default-model' to try again"
	about=$(row "$model" .about)
	say "using $model${about:+, $about}: $why"
}

# Refuses a bad name before anything is downloaded.
check_model_name() {
	[[ ! $model || -f $model || $model =~ $GGUF_NAME ]] ||
		[[ $model =~ ^$PART/$PART$ && $model != *.gguf && ! -d $model ]] ||
		die usage "the model '$model' is neither a file nor OWNER/REPO or OWNER/REPO/FILE.gguf"
	[[ ! -f $model ]] || is_gguf "$model" ||
		die usage "'$model' is not a GGUF model; llama.cpp's convert_hf_to_gguf.py makes one"
}

# Sets model_file.
find_model() {
	if [[ ! $model ]]; then
		find_default_model
	elif [[ -f $model ]]; then
		model_file=$model
	else
		model_file=$(cached "$model")
		[[ -e $model_file ]] || locked fetch_model "$model" ||
			die "$reason_code" "cannot get $model: $reason. Give --model FILE, or a repository that has safetensors, or OWNER/REPO/FILE.gguf"
	fi
}
