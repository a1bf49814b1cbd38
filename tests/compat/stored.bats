# Today's tools use the caches and records that the released tools stored.
load released

@test "a released setup is not built again" {
	echo fetched | tee page >mounted
	serve files.py . "$scratch/log"
	line="curl -sfO http://127.0.0.1:$port/page"
	make_image
	for options in '' '--env A=1 --mount mounted' "--env A=2 --allow 127.0.0.1:$port"; do
		read -ra words <<<"$options"
		released sbx-exec --new --setup "$line" "${words[@]}" true
		before=$(fetches)
		[[ $(sbx-exec --new --setup "$line" "${words[@]}" --raw cat page) == fetched ]]
		[[ $(fetches) == "$before" ]]
	done
	line='read -r id </proc/sys/kernel/random/uuid; echo "$id" >id'
	first=$(released sbx-exec --new --image image --setup "$line" --raw cat id)
	[[ $first && $(sbx-exec --new --image image --setup "$line" --raw cat id) == "$first" ]]
	[[ $(sbx-cache --jq .sbx_setup.key) == "$(released sbx-cache --jq .sbx_setup.key)" ]]
	expect 0 sbx-cache
	all_hold 'length == 4 and all(.sbx_setup.key)'
}

@test "released docs are not crawled again" {
	mkdir site
	echo '<title>Index</title><p>Start here.</p><a href="a.html">more</a>' >site/index.html
	echo '<title>Frobnicate</title><p>Call frobnicate with a quux.</p>' >site/a.html
	serve files.py site "$scratch/log"
	site=http://127.0.0.1:$port/
	model "$(fenced 'print(1)')"
	options=(--no-judge --docs "$site" --depth 2 --max-pages=9)
	released sbx-loop "${options[@]}" 'where to start'
	before=$(fetches)
	sbx-loop "${options[@]}" 'how to frobnicate'
	[[ $(prompt 2) == *'with a quux'* && $(fetches) == "$before" ]]
	released doc-crawl "$site" >pages
	expect 0 doc-pick pages <<<'{"task": "how to frobnicate"}'
	[[ $output == *'with a quux'* ]]
}

@test "today's tools finish a pipeline that the released tools began, at any stage" {
	stages=(llm-gen sbx-create sbx-put sbx-exec llm-judge sbx-delete)
	for ((first = 1; first < ${#stages[@]}; first++)); do
		rm -f "$scratch/requests"
		model "$(fenced 'print(6 * 7)')" "$FINISH"
		echo '{"task": "multiply", "mine": [1]}' >record
		for i in "${!stages[@]}"; do
			if ((i < first)); then release=released; else release=today; fi
			expect 0 "$release" "${stages[i]}" <record
			cp "$scratch/stdout" record
		done
		holds '.mine == [1] and .result.stdout == "42\n" and .verdict.decision == "finish"
			and .usage.calls == 2 and .sandbox.deleted'
		requests 'length == 2'
	done
}

@test "a released record that asks for a retry is repaired, with what went wrong" {
	model "$(fenced 'raise KeyError("first" + "try")')" "$(fenced 'print(2)')"
	released sbx-loop --json --no-judge --attempts 1 task >record || true
	expect 0 llm-gen <record
	holds '.attempt == 2 and .usage.calls == 2'
	[[ $(prompt 2) == *firsttry* ]]
}

@test "a released setup is found with the index that it was built from" {
	export PIP_INDEX_URL=https://index.invalid/
	line='cat /proc/sys/kernel/random/uuid >id'
	first=$(released sbx-exec --new --setup "$line" --raw cat id)
	[[ $first && $(sbx-exec --new --setup "$line" --raw cat id) == "$first" ]]
}
