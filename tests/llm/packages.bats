# llm-gen --install: what the model is told, and which packages are read from its reply.
load ../helpers/common

# names_in REPLY...: sets names to the packages of each reply, with a | between replies.
names_in() {
	model "$@"
	expect 0 llm-gen --install < <(printf '{"task": "t"}\n%.0s' "$@")
	names=$($JQ -rs 'map(.sbx_packages.names // [] | join(" ")) | join("|")' <<<"$output")
	echo "names: $names"
}

PROGRAM=$'\n```python\nprint(1)\n```\n'

@test "only --install tells the model of packages, and notes them" {
	model "$(fenced $'# pip install pandas\nprint(1)')"
	expect 0 llm-gen task
	holds '.sbx_packages == null'
	expect 0 llm-gen --install --format text task
	holds '.sbx_packages == {language: "python", names: ["pandas"]}'
	expect 0 llm-gen --install --format schema <<<"$output"
	[[ $(prompt 1) == *'nothing can be installed'* && $(prompt 1) != *ackages* ]]
	[[ $(prompt 2) == *'# pip install numpy pillow'* && $(prompt 2) != *'nothing can be installed'* ]]
	[[ $(prompt 3) == *'have been installed for you: pandas'* ]]
	requests 'map(.body.response_format.json_schema.schema.properties.packages != null) == [false, false, true]'
}

@test "packages are found in the ways that models name them" {
	names_in "$(fenced $'$ python3 -m pip install -U --quiet b1 \\\n  "a1>=2, <3" c1[x,y]==1.0 2>&1' bash)$PROGRAM" \
		$'First run `pip install Scikit_Learn, PyYAML` once.'"$PROGRAM" \
		"$(fenced $'# /// script\n# dependencies = [\n#   "requests<3",\n#   \'rich; python_version>"3"\',\n# ]\n# ///\nprint(1)')" \
		"$(fenced $'# Requires: pip install a1 b1  # for plots\nprint(1)')" \
		"$(fenced $'import os\nos.system("pip3 install a1 b1")\nrun([exe, "-m", "pip", "install", "c1"], check=True)')" \
		"$(fenced 'uv add a1 && uv pip install b1; sudo pip install c1' sh)$PROGRAM" \
		'{"prefix": "", "packages": ["a1==2", "pip install b1"], "imports": "", "code": "# pip install c1\nprint(1)"}' \
		'{"prefix": "", "packages": "a1, b1", "imports": "", "code": "print(1)"}'
	[[ $names == 'a1 b1 c1|pyyaml scikit-learn|requests rich|a1 b1|a1 b1 c1|a1 b1 c1|a1 b1 c1|a1 b1' ]]
}

@test "prose, thinking, options, paths and URLs are no packages" {
	names_in "You can pip install pandas quickly beforehand.$PROGRAM" \
		"pip install pandas and then run it.$PROGRAM" \
		"No pip install is needed.$PROGRAM" \
		$'<think>\npip install invented\n</think>'"$PROGRAM" \
		"$(fenced $'pip install -r requirements.txt\npip install -e .\npip install -i mirror x\npip install a.whl' sh)$PROGRAM" \
		"$(fenced $'pip install git+http://127.0.0.1/x\npip install x @ http://127.0.0.1/\npip install $(id) ../x' sh)$PROGRAM" \
		'{"prefix": "", "packages": ["none", "--pre", "/etc"], "imports": "import cv2", "code": "print(1)"}'
	[[ $names == 'pandas|pandas|||||' ]]
}

@test "whatever a reply holds, only a bounded list of plain names comes of it" {
	local words=('pip install ' '# dependencies = [' '"' "'" ' ' ' ' ',' $'\n' $'\\\n' '[' ']' - -U a1 B_2 . / @ '>=' '$(' '`' é ';')
	local replies=("pip install $(echo p{1..99})$PROGRAM") text i j
	RANDOM=1
	for i in {1..40}; do
		text=''
		for j in {1..8}; do
			text+=${words[j % 2 * (RANDOM % 2)]}${words[RANDOM % 23]}${words[RANDOM % 23]}${words[RANDOM % 23]}${words[RANDOM % 23]}
		done
		replies[i]=$PROGRAM$text
	done
	names_in "${replies[@]}"
	all_hold 'map(.sbx_packages.names // []) | (.[0] | length == 21) and (.[1:] | any(length > 0))
		and all(. == unique and all(test("^[a-z0-9]+(-[a-z0-9]+)*$")))'
}
