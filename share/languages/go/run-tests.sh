# shellcheck shell=sh
# usage: run-tests.sh SUITE PROGRAM
# Runs a Go suite as `go test -v` would, and judges it by the report.  sbx-languages(7) has the contract.
#
# The program shares the tests' process, so it could print a report and exit.  A report therefore
# counts only if the suite's TestMain has then printed a secret word, which is compiled into it.
suite=${1%/} program=$2
export LC_ALL=C

finish() {
	printf '\n%s\n' "$2" >&2
	exit "$1"
}

command -v go >/dev/null || finish 3 "the sandbox has no 'go'; install the package 'golang-go'"
work=$(mktemp -d) || finish 3 'cannot make a temporary directory'
trap 'rm -rf "$work"' EXIT
secret=$(od -An -N12 -tx1 /dev/urandom | tr -d ' \n')

# The suite's files join the program's package, in a copy of the workdir.
[ -f "$program" ] || finish 1 "the program '$program' is missing"
case $program in /*) package=$work/copy ;; *) package=$work/copy/$(dirname "$program") ;; esac
{ mkdir "$work/copy" "$work/suite" && cp -R . "$work/copy" && chmod -R u+w "$work/copy"; } || finish 3 'cannot copy the workdir'
if [ -d "$suite" ]; then
	cp -R "$suite/." "$work/suite" && chmod -R u+w "$work/suite"
else
	name=${suite##*/} && name=${name%.go}
	cp "$suite" "$work/suite/${name%_test}_test.go"
	rm -f "$work/copy/$suite"
fi || finish 3 "cannot read '$suite'"
[ -z "$(cd "$work/suite" && find . -path './*/*' -name '*_test.go' ! -path './testdata/*')" ] ||
	finish 3 'the tests must be of one package, and so in one directory'
set -- "$work/suite"/*_test.go
[ -f "$1" ] || finish 3 "'$suite' has no file named *_test.go"
gofmt=$(go env GOROOT)/bin/gofmt
[ -x "$gofmt" ] || gofmt=gofmt
command -v "$gofmt" >/dev/null || gofmt='cat'
errors=$(cd "$work/suite" && "$gofmt" ./*_test.go 2>&1 >"$work/tidy") ||
	finish 3 "the suite has a syntax error: $(echo "$errors" | head -n 1)"

# A test that starts by skipping itself is the author's choice, and is not expected.  Nor is an
# example without output, which Go only compiles.
awk '
	first && /^\t[A-Za-z_]+\.Skip(f|Now)?\(/ { name = "" }
	first && !/^\t*(\/\/|$)/ { first = 0 }
	/^func (Test|Fuzz|Example)([^a-z(][^(]*)?\(/ && !/\*testing\.M\)/ {
		name = substr($2, 1, index($2, "(") - 1); first = 1; runs = name !~ /^Example/
		if (/\) \{ [A-Za-z_]+\.Skip(f|Now)?\(/) name = ""
	}
	tolower($0) ~ /^\t*\/\/ *(unordered )?output:/ { runs = 1 }
	/^}/ || /^func .*}$/ { if (name != "" && runs) print name; name = "" }
' "$work/tidy" >"$work/expected"
total=$(grep -c . "$work/expected") || finish 3 "'$suite' has no tests"

# A model may call its package anything, so the program takes the name that the suite uses.
inside=$(sed -n 's/^package \([A-Za-z0-9_]*\).*/\1/p' "$1" | head -n 1)
main=$(grep -l '^func TestMain(.*testing\.M)' "$@" | head -n 1)
own=$inside
if [ "$main" ]; then
	own=$(sed -n 's/^package \([A-Za-z0-9_]*\).*/\1/p' "$main" | head -n 1)
	m=$(sed -n 's/^func TestMain(\([A-Za-z0-9_]*\) .*/\1/p' "$main")
	sed "s/\([^A-Za-z0-9_.]\)$m\.Run()/\1sbxRun($m)/" "$main" >"$work/main" && cat "$work/main" >"$main"
	grep -q 'sbxRun(' "$main" || finish 3 "the suite's TestMain must call $m.Run() itself"
fi
rm -f "$package"/*_test.go
cp -R "$work/suite/." "$package"
awk -v name="${inside%_test}" '!done && sub(/^package +[A-Za-z0-9_]+/, "package " name) { done = 1 } 1' \
	"$program" >"$package/${program##*/}"
cat >"$package/sbx_runner_test.go" <<END
package $own

import (
	sbxflag "flag"
	sbxos "os"
	sbxtesting "testing"
)

// The program's init functions have run by now, and may have changed the arguments.
func sbxRun(m *sbxtesting.M) int {
	sbxflag.Parse()
	for name, value := range map[string]string{"run": "", "skip": "", "list": "", "short": "false", "count": "1", "v": "true"} {
		sbxflag.Set("test."+name, value)
	}
	status := m.Run()
	if status == 0 && !sbxtesting.Short() {
		sbxos.Stdout.WriteString("\n$secret\n")
	}
	return status
}
END
[ "$main" ] || echo 'func TestMain(m *sbxtesting.M) { sbxos.Exit(sbxRun(m)) }' >>"$package/sbx_runner_test.go"

cd "$package" || finish 3 "cannot enter '$package'"
[ "$(go env GOMOD)" != /dev/null ] || go mod init solution >/dev/null 2>&1
module=$(go list -m 2>/dev/null | head -n 1)
sed -En '/^import \(/,/^\)/p; /^import [^(]/p' "$work/tidy" | sed -n 's/^[^"/]*"\([^"/]*\.[^"]*\)".*/\1/p' >"$work/imports"
while read -r import; do
	case $import in "$module" | "$module"/*) continue ;; esac
	go list -find "$import" >/dev/null 2>&1 || finish 3 "the suite needs the package '$import'; fetch it with --setup"
done <"$work/imports"
if ! go test -c -vet=off -ldflags=-w -o "$work/tests" . >"$work/errors" 2>&1; then
	head -n 40 "$work/errors" >&2
	finish 1 "$total of $total tests failed: the program does not compile with them"
fi
rm -f sbx_runner_test.go
expected=$(tr '\n' ' ' <"$work/expected")

"$work/tests" -test.v 2>&1 | awk -v secret="$secret" -v expected="$expected" '
	$0 == secret { completed = 1; next }
	$0 == "" { next }
	{ print }
	match($0, /--- (PASS|FAIL|SKIP): [^ ]+ \([0-9.]+s\)$/) {
		split(substr($0, RSTART), words, " ")
		test = words[3]
		nested = sub(/\/.*/, "", test)
		if (words[2] == "PASS:" && !nested) passed[test] = 1
		if (words[2] == "SKIP:") skipped[test] = 1
		if (words[2] == "FAIL:") failed[test] = 1
	}
	END {
		total = split(expected, names, " ")
		for (i = 1; i <= total; i++) {
			name = names[i]
			if (name in passed && !(name in skipped) && (completed || !(name in failed))) continue
			why = name in failed ? "" : name in skipped ? " (skipped)" : " (did not finish)"
			list = list (bad++ ? ", " : "") name why
		}
		fflush()
		if (bad) print bad " of " total " tests failed: " list | "cat >&2"
		else if (!completed) print total " of " total " tests failed: the run did not end well" | "cat >&2"
		else print "all " total " tests passed" | "cat >&2"
		close("cat >&2")
		exit bad || !completed
	}'
