# doc-crawl, doc-pick and sbx-loop --docs.
load ../helpers/common

# page PATH BODY
page() {
	mkdir -p "site/$(dirname "$1")"
	printf '<html><head><title>%s</title></head><body>%s</body></html>' "$1" "$2" >"site/$1"
}

links() { printf '<a href="%s">link</a> ' "$@"; }
open_site() { serve files.py site "$scratch/log" && site=http://127.0.0.1:$port; }
sources() { $JQ -r .source <<<"$output" | sed "s|^${site-}||" | xargs; }

@test "a page keeps its text and its code, and loses scripts and navigation" {
	page a.html '<nav>Menu</nav><script>alert(1)</script><style>p {}</style><header>Banner</header>
		<h1>Café <a class="headerlink" href="#x">¶</a></h1><p>One   two
		<b>three</b> &lt;4&gt;</p><ul><li><p>item</p></li></ul><table><tr><td><p>a</p></td><td>b</td></tr></table>
		<pre><span>def</span> f():
    return "&amp;"

f()</pre><footer>Legal</footer>'
	expect 0 doc-crawl site/a.html
	holds '.title == "a.html" and .text == "# Café\n\nOne two three <4>\n\n- item\n\n | a | b\n\n```\ndef f():\n    return \"&\"\n\nf()\n```"'
}

@test "only the main part of a page counts, in whatever encoding it declares" {
	printf '<meta charset="windows-1252"><div>Around</div><div role="main">Caf\xe9 \x80</div>' >a.html
	expect 0 doc-crawl a.html
	holds '.text == "Café €"'
}

@test "a crawl stays beneath its start, to its depth and its number of pages" {
	page docs/index.html "$(links a.html 'a.html#part' sub ./ ../outside.html %2e%2e/outside.html /docs-old/x.html mailto:a@b logo.png)"
	page docs/a.html "$(links b.html index.html)" && page docs/b.html "$(links c.html)" && page docs/c.html deep
	page docs/sub/index.html sub && page outside.html no && page docs-old/x.html no
	open_site
	expect 0 doc-crawl "$site/docs"
	[[ $(sources) == '/docs/ /docs/a.html /docs/b.html /docs/sub/' ]]
	refute grep -E '^GET.*(outside|docs-old|logo|mailto)' "$scratch/log"
	expect 0 doc-crawl --depth 0 "$site/docs/index.html"
	[[ $(sources) == /docs/index.html ]]
	expect 0 doc-crawl --depth 9 --max-pages 2 "$site/docs/"
	[[ $(sources) == '/docs/ /docs/a.html' && $stderr == *--max-pages* ]]
}

@test "a link to another server is not followed" {
	serve files.py . "$scratch/other"
	page index.html "$(links "http://127.0.0.1:$port/" "//127.0.0.1:$port/" file:///etc/passwd)"
	open_site
	expect 0 doc-crawl "$site"
	[[ $(sources) == / && ! -e $scratch/other ]]
}

@test "a URL's password is never shown, nor kept as a page's source" {
	page index.html text
	open_site
	for login in me:canary :canary; do
		fails no_pages "no page" doc-crawl "${site/\/\////$login@}/"
		[[ $output$stderr != *canary* ]]
	done
	serve redirect.py "http://me:$(printf 'canary%.0s' {1..400})@127.0.0.1:$port/"
	fails no_pages "no page" doc-crawl "http://127.0.0.1:$port/"
	[[ $stderr == *'redirects to http://me:***@127.0.0.1'* && $stderr != *canary* ]]
}

@test "robots.txt is honoured: our own group, the longest rule, and wildcards" {
	page index.html "$(links open.html shut/a.html shut/yes.html x.txt x.txt.html)"
	for name in open.html shut/a.html shut/yes.html x.txt x.txt.html; do page $name text; done
	printf 'User-agent: *\r\nDisallow: /\r\n\r\nUser-agent: other\r\nuser-agent: SBX # us\r\nDisallow: /shut\r\nAllow: /shut/yes\r\nDisallow: /*.txt$\r\n' >site/robots.txt
	open_site
	expect 0 doc-crawl "$site/"
	[[ $(sources) == '/ /open.html /shut/yes.html /x.txt.html' ]]
	printf 'User-agent: *\nDisallow: /\n' >site/robots.txt
	expect 125 doc-crawl "$site/"
	[[ $stderr == *"robots.txt forbids"* ]]
}

@test "a page that fails is a warning, and no page at all is an error" {
	page index.html "$(links gone.html big.html fine.html)" && page fine.html fine
	page big.html "$(seq 2000)"
	open_site
	expect 0 doc-crawl --max-page-size 2K "$site/"
	[[ $(sources) == '/ /fine.html' && $stderr == *"gone.html: HTTP 404"*"big.html: it passes --max-page-size"* ]]
	fails no_pages "no page" doc-crawl "$site/gone.html" nowhere
}

@test "a server that never answers is given up on" {
	in_background python3 -c 'import socket, time
server = socket.create_server(("127.0.0.1", 0)); print(server.getsockname()[1], flush=True); time.sleep(30)' >port
	eventually test -s port
	fails no_pages "no page" timeout 15 doc-crawl --timeout 0.3 "http://127.0.0.1:$(<port)/"
}

@test "a directory gives its documents, but no hidden file or link" {
	mkdir -p d/{sub,.git}
	printf '\xef\xbb\xbf# Guide\r\n\r\nText\r\n' >d/a.md && printf 'Intro\n=====\n' >d/sub/b.rst && echo c >d/c.txt
	echo no | tee d/.git/x.md d/code.py secret.txt && ln -s ../secret.txt d/link.txt
	printf 'caf\xe9' >d/latin.txt
	expect 0 doc-crawl d
	all_hold 'map([.source, .title]) == [["d/a.md", "Guide"], ["d/c.txt", "c.txt"], ["d/sub/b.rst", "Intro"]] and .[0].text == "# Guide\n\nText"'
	[[ $stderr == *"latin.txt: it is not UTF-8"* ]]
}

some_pages() {
	jq -nc '("apples", "engines", "KeyError", "rivers") as $topic | {source: $topic, title: "All about \($topic)",
		text: ([range(20) | "# Part \(.)\n\n" + "Words on \($topic). " * 40] | join("\n\n"))}' >pages
}

@test "doc-pick fills its budget with what fits the task, and then the last error" {
	some_pages
	expect 0 doc-pick --budget 3000 pages <<<'{"task": "How does an engine work?", "mine": 1}'
	holds '.mine == 1 and (.context | all(.source == "engines") and (map(.[] | length) | add | . <= 3000 and . > 2000))'
	expect 0 doc-pick pages <<<'{"task": "an engine", "result": {"exit_code": 1, "stderr": "Traceback\nKeyError: 1"}}'
	holds '.context | map(.source) | unique == ["KeyError", "engines"]'
}

@test "a task is words, never query syntax, and always gets some context" {
	some_pages
	for task in 'rivers" OR NEAR(a b) AND * -x text:' '???' '日本語'; do
		expect 0 doc-pick --budget 100 pages < <(jq -n --arg task "$task" '{$task}')
		holds '.context | length == 1 and (map(.[] | length) | add <= 100)'
	done
	fails file_not_found "'nope'" doc-pick nope
	echo '{"title": 1}' >pages
	fails invalid_record "needs a 'text'" doc-pick pages
}

@test "a code block is not cut, or parted from the sentence before it" {
	code=$(for n in $(seq 100); do printf '# step %s\nrun(%s)\n\n' "$n" "$n"; done)
	printf '%s\n\nCall the zebra like this:\n\n```\n%s\n```\n\nMore.\n' "$(seq 400 | xargs)" "$code" >a.md
	doc-crawl -o pages a.md
	expect 0 doc-pick pages <<<'{"task": "zebra"}'
	holds --arg code "$code" '.context | length == 1 and (.[0].text | startswith("Call") and contains($code))'
}

@test "the loop gives the model the documentation, crawls it once, and picks again after an error" {
	needs_sandbox
	page index.html "<p>Start with frobnicate().</p> $(links errors.html)" && page errors.html 'A ZeroDivisionError means: use safe_mode.'
	open_site
	model "$(fenced '1 / 0')" "$(fenced 'print(1)')"
	expect 0 sbx-loop --no-judge --docs "$site/" 'How do I frobnicate?'
	[[ $(prompt 1) == *"Start with frobnicate"* && $(prompt 1) != *safe_mode* && $(prompt 2) == *safe_mode* ]]
	SBX_SMALL_MODEL=tiny expect 0 sbx-loop --no-judge --debug --docs "$site/" frobnicate
	requests 'map(.body.model) == ["m", "m", "tiny"]'
	[[ $(grep -c '^GET /errors' "$scratch/log") == 1 ]]
	fails no_pages "no page" sbx-loop --json --docs nowhere task
}
