# sbx-loop's answer for people: the approach, the program and what it really printed.
def section($title): select(length > 0) | "--- \($title) ---\n" + rtrimstr("\n");
def file($path): .files[]? | select(.path == $path).text | section($path);

[ (.solution.prefix | select(length > 0)),
  (.sbx_packages.names // [] | join(" ") | section("packages")),
  file(.sbx_tests | select(.generated).file),
  file(.solution.file),
  (.result | select(. != null)
    | (if .stdout == "" then "(nothing)" else .stdout end | section("output")),
      (.stderr | section("stderr"))),
  ([.fetched[]?.to] | join("\n") | section("files")),
  (.verdict | select(.decision != "finish") | .explanation | section("not solved"))
]
| join("\n\n")
