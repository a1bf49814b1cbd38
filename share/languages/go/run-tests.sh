# shellcheck shell=sh
# usage: run-tests.sh SUITE PROGRAM
# Runs a Go suite as `go test -v` would, and judges it by the report.  sbx-languages(7) has the contract.
#
# A PROGRAM of "." is a whole project, which is tested in place.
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

gofmt=$(go env GOROOT)/bin/gofmt
[ -x "$gofmt" ] || gofmt=gofmt
command -v "$gofmt" >/dev/null || gofmt='cat'
passed_list=/dev/null
: >"$work/verdicts"

package_of() {
	sed -n 's/^package \([A-Za-z0-9_]*\).*/\1/p' "$1" | head -n 1
}

# Prints "TEST FILE" for each test in these files.  A test that starts by skipping itself is the
# author's choice, and is not expected.  Nor is an example without output, which Go only compiles.
list_tests() {
	for file; do
		"$gofmt" <"$file" 2>/dev/null | file=${file#./} awk '
			first && /^\t[A-Za-z_]+\.Skip(f|Now)?\(/ { name = "" }
			first && !/^\t*(\/\/|$)/ { first = 0 }
			/^func (Test|Fuzz|Example)([^a-z(][^(]*)?\(/ && !/\*testing\.M\)/ {
				name = substr($2, 1, index($2, "(") - 1); first = 1; runs = name !~ /^Example/
				if (/\) \{ [A-Za-z_]+\.Skip(f|Now)?\(/) name = ""
			}
			tolower($0) ~ /^\t*\/\/ *(unordered )?output:/ { runs = 1 }
			/^}/ || /^func .*}$/ { if (name != "" && runs) print name, ENVIRON["file"]; name = "" }'
	done
}

# add_runner PATTERN FILE...: writes an overlay, with which the package of these test files runs the
# tests that match and then prints the secret.  It fails if their TestMain leaves it no way in.
add_runner() {
	pattern=$1 && shift
	main=$(grep -l '^func TestMain(.*testing\.M)' "$@" | head -n 1)
	cat >"$work/runner" <<END
package $(package_of "${main:-$1}")

import (
	sbxflag "flag"
	sbxos "os"
	sbxtesting "testing"
)

// The program's init functions have run by now, and may have changed the arguments.
func sbxRun(m *sbxtesting.M) int {
	// A test may start this binary again, with arguments of its own.
	if sbxos.Getenv("SBX_FIRST_PROCESS") == "" {
		return m.Run()
	}
	sbxos.Unsetenv("SBX_FIRST_PROCESS")
	sbxflag.Parse()
	for name, value := range map[string]string{"run": "$pattern", "skip": "", "list": "", "short": "false", "count": "1", "v": "true"} {
		sbxflag.Set("test."+name, value)
	}
	status := m.Run()
	if status == 0 && !sbxtesting.Short() {
		sbxos.Stdout.WriteString("\n$secret\n")
	}
	return status
}
END
	printf '{"Replace": {"sbx_runner_test.go": "%s"%s}}\n' "$work/runner" "${main:+, \"${main##*/}\": \"$work/main\"}" >"$work/overlay"
	if [ "$main" ]; then
		m=$(sed -n 's/^func TestMain(\([A-Za-z0-9_]*\) .*/\1/p' "$main")
		sed "s/\([^A-Za-z0-9_.]\)$m\.Run()/\1sbxRun($m)/" "$main" >"$work/main"
		grep -q 'sbxRun(' "$work/main"
	else
		echo 'func TestMain(m *sbxtesting.M) { sbxos.Exit(sbxRun(m)) }' >>"$work/runner"
	fi
}

# build DIRECTORY: makes $work/tests, or shows the compiler's errors.
build() {
	(cd "$1" && go test -c -vet=off -ldflags=-w -overlay "$work/overlay" -o "$work/tests" .) >"$work/errors" 2>&1 &&
		rm "$work/runner" && return
	head -n 40 "$work/errors" >&2
	return 1
}

# run DIRECTORY LAST-WORD: passes the report on, and adds a verdict for each expected test.  A
# project's tests often skip themselves on a condition, or quote other tests in their strings.
run() {
	(cd "$1" && SBX_FIRST_PROCESS=1 "$work/tests" -test.v -test.run "$pattern" 2>&1) |
		awk -v secret="$secret" -v last="$2" -v work="$work" -v list="$passed_list" -v project="$project" '
		$0 == last { completed = 1 }
		$0 == "" || $0 == secret { next }
		{ print }
		match($0, /--- (PASS|FAIL|SKIP): [^ ]+ \([0-9.]+s\)$/) {
			split(substr($0, RSTART), words, " ")
			test = words[3]
			nested = sub(/\/.*/, "", test)
			if (words[2] == "PASS:" && !nested) passed[test] = 1
			if (words[2] == "SKIP:" && !(project && nested)) skipped[test] = 1
			if (words[2] == "FAIL:") failed[test] = 1
		}
		/^FAIL$/ { ended = 1 }
		END {
			verdicts = work "/verdicts"
			while ((getline <(work "/expected")) > 0) {
				name = $1
				if (name in passed && !(name in skipped) && (completed || !(name in failed))) {
					print "pass" >>verdicts
					print substr($0, length(name) + 2) "::" name >>list
				} else if (name in failed || !project || !(name in skipped || ended || (completed && last == secret))) {
					print "fail " name (name in failed ? "" : name in skipped ? " (skipped)" : " (did not finish)") >>verdicts
					bad = 1
				}
			}
			if (!completed && !bad) print "fail the run did not end well" >>verdicts
		}'
}

# The suite's files join the program's package, in a copy of the workdir.
test_program() {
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
	errors=$(cd "$work/suite" && "$gofmt" ./*_test.go 2>&1 >"$work/tidy") ||
		finish 3 "the suite has a syntax error: $(echo "$errors" | head -n 1)"
	list_tests "$@" >"$work/expected"
	total=$(grep -c . "$work/expected") || finish 3 "'$suite' has no tests"
	add_runner '' "$@" || finish 3 "the suite's TestMain must call $m.Run() itself"

	# A model may call its package anything, so the program takes the name that the suite uses.
	inside=$(package_of "$1")
	rm -f "$package"/*_test.go
	cp -R "$work/suite/." "$package"
	awk -v name="${inside%_test}" '!done && sub(/^package +[A-Za-z0-9_]+/, "package " name) { done = 1 } 1' \
		"$program" >"$package/${program##*/}"
	cd "$package" || finish 3 "cannot enter '$package'"
	[ "$(go env GOMOD)" != /dev/null ] || go mod init solution >/dev/null 2>&1
	module=$(go list -m 2>/dev/null | head -n 1)
	sed -En '/^import \(/,/^\)/p; /^import [^(]/p' "$work/tidy" | sed -n 's/^[^"/]*"\([^"/]*\.[^"]*\)".*/\1/p' >"$work/imports"
	while read -r import; do
		case $import in "$module" | "$module"/*) continue ;; esac
		go list -find "$import" >/dev/null 2>&1 || finish 3 "the suite needs the package '$import'; fetch it with --setup"
	done <"$work/imports"
	build . || finish 1 "$total of $total tests failed: the program does not compile with them"
	run . "$secret"
}

# test_package DIRECTORY FILE...: runs the tests of these files, or only the suite's if it is one.
test_package() {
	directory=$1 pattern='' last=$secret && shift
	for file; do
		set -- "$@" "$directory/$file" && shift
	done
	if [ -f "$suite" ]; then
		list_tests "$suite" >"$work/expected"
		pattern="^($(cut -d ' ' -f 1 "$work/expected" | paste -sd '|'))\$"
	else
		list_tests "$@" >"$work/expected"
	fi
	if [ $# = 0 ]; then
		(cd "$directory" && go build -o /dev/null .) >&2 && return
	else
		add_runner "$pattern" "$@" || last=PASS
		build "$directory" && { run "$directory" "$last"; return; }
	fi
	echo "fail $directory (does not compile)" >>"$work/verdicts"
}

test_project() {
	passed_list=/tmp/.sbx-passed root=$(pwd -P)
	: >"$passed_list"
	if [ -d "$suite" ]; then set -- "$suite" ./...; else set -- "$(dirname "$suite")" .; fi
	case $2$suite in ./...* | *_test.go) ;; *) finish 3 "'$suite' is neither a directory nor named *_test.go" ;; esac
	(cd "$1" && go list -e -f '{{.Dir}}{{range .TestGoFiles}}|{{.}}{{end}}{{range .XTestGoFiles}}|{{.}}{{end}}' "$2") \
		>"$work/packages" || finish 1 'the project does not compile'
	set -f
	while IFS='|' read -r place files <&3; do
		place=${place#"$root"} IFS='|'
		# shellcheck disable=SC2086 # The names are split at the bars.
		set -- $files
		unset IFS
		test_package ".$place" "$@" 3<&-
	done 3<"$work/packages"
}

if [ "$program" = . ]; then
	project=1 && test_project
else
	project=0 && test_program
fi
total=$(grep -c . "$work/verdicts") || finish 1 'no test ran'
bad=$(grep -c '^fail' "$work/verdicts") || finish 0 "all $total tests passed"
finish 1 "$bad of $total tests failed: $(sed -n 's/^fail //p' "$work/verdicts" | paste -sd , | sed 's/,/, /g')"
