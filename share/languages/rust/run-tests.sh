# shellcheck shell=sh
# usage: run-tests.sh SUITE PROGRAM
# Builds a Rust suite with `cargo test` if there is a Cargo.toml, or else with `rustc --test`, and
# judges it by the report.  sbx-languages(7) has the contract.
#
# A PROGRAM of "." is a whole project, which is tested in place.
#
# The program shares the tests' process, so it could print a report and exit.  A report therefore
# counts only if it follows a secret word, which a last test of ours prints.
suite=${1%/} program=$2
export LC_ALL=C CARGO_TERM_COLOR=never
unset RUST_TEST_NOCAPTURE RUST_TEST_SHUFFLE

finish() {
	printf '\n%s\n' "$2" >&2
	exit "$1"
}

# Gives a project's files back as they were before add_last_test.
restore() {
	[ ! -d "$work/kept" ] || (cd "$work/kept" && find . -type f -exec cp -p {} "$top/{}" \;)
}

need() {
	command -v "$1" >/dev/null || finish 3 "the sandbox has no '$1'; install the package '$1'"
}

need rustc
work=$(mktemp -d) || finish 3 'cannot make a temporary directory'
trap 'restore; rm -rf "$work"' EXIT
secret=$(od -An -N12 -tx1 /dev/urandom | tr -d ' \n')
copy=$work/copy top=$(pwd -P)
total=0 bad=0 names='' passed_list=/dev/null label=''

# The suite becomes a module of the program, so that it sees private items too.  The program's own
# macros must not take the place of the assertions.
nest() {
	printf '\n#[allow(unused_imports)] use super::*;\n' >>"$1"
	printf '\nconst _: () = ();\n'
	for macro in assert assert_eq assert_ne panic matches; do
		# shellcheck disable=SC2016 # These are Rust's variables.
		printf '#[allow(unused_macros)] macro_rules! %s { ($($t:tt)*) => { ::std::%s!($($t)*) } }\n' "$macro" "$macro"
	done
	for name in solution main; do
		[ -f Cargo.toml ] || ! grep -q "$name::" "$1" || grep -q "mod $name" "$1" "$work/program" ||
			echo "extern crate self as $name;"
	done
	printf '#[cfg(test)] #[path = r##"%s"##] mod sbx_suite;\n' "$copy/$1"
}

add_last_test() {
	printf '\n#[test] fn zzzzzzzz_sbx() { extern crate std as s; s::io::Write::write_all(&mut s::io::stdout(), b"\\n%s\\n").unwrap(); }\n' \
		"$secret" >>"$1"
}

# build FILE: makes $work/tests, and sets the filter that leaves out the program's own tests.
build() {
	cp "$work/program" "$root"
	add_last_test "$1"
	filter=sbx_suite::
	if [ ! -f Cargo.toml ]; then
		# This copy serves a suite that includes the program by its file's name.
		cp "$work/program" "$(dirname "$1")/${root##*/}"
		nest "$1" >>"$root"
		rustc --edition 2021 --test -A warnings -C opt-level=1 -C debug-assertions --crate-name solution -o "$work/tests" "$root"
		return
	elif grep -Eq '^ *use (super|crate)::' "$1" && ! grep -Eq '^ *use '"$(crate_name)"'\b' "$1"; then
		nest "$1" >>"$root"
		if [ -f src/lib.rs ] && [ "$root" != src/main.rs ]; then set -- --lib; else set -- --bins; fi
	else
		name=${1#tests/} && name=${name%/main.rs}
		filter='' && set -- --test "${name%.rs}"
	fi
	RUSTFLAGS="${RUSTFLAGS-} -A warnings" cargo test --offline --quiet --no-run --message-format json-render-diagnostics "$@" >"$work/built" &&
		cp "$(sed -n 's/.*"test":true},"features".*"executable":"\([^"]*\)".*/\1/p' "$work/built" | tail -n 1)" "$work/tests"
}

crate_name() {
	sed -n 's/^name *= *"\(.*\)".*/\1/p' Cargo.toml | head -n 1 | tr - _
}

# Passes the report on, and writes "PASSED FAILED NAMES" to descriptor 3.
judge() {
	label=$label awk -v secret="$secret" -v listed="$1" -v list="$passed_list" '
		function plain(name) { sub(/.*sbx_suite::/, "", name); return name }
		$0 == secret { completed = 1; after = 1; next }
		/zzzzzzzz_sbx/ || (after && ($0 == "ok" || $0 == "")) { next }
		{ after = 0; line = $0; gsub(/sbx_suite::/, "", line); print line }
		/^test [^ ]+ .*\.\.\. / { last = plain($2); open = 1 }
		open && /(^|\.\.\. )ok$/ { print ENVIRON["label"] "::" last >>list; open = 0 }
		completed && $0 == "failures:" { failures = 1; names = ""; count = 0 }
		failures && /^    [^ ]+$/ { names = names (count++ ? ", " : "") plain($1) }
		completed && /^test result: / { passed = $4 - 1; ignored = $8 }
		END {
			if (!completed) result = "0 " listed " the run ended early" (last == "" ? "" : ", in " last)
			else if (failures) result = (count < listed - ignored ? listed - ignored - count : 0) " " (count ? count : 1) " " names
			else if (passed != listed - ignored) result = "0 " listed " the report lacks tests"
			else result = passed " 0"
			print result | "cat >&3"
		}'
}

# count PASSED FAILED NAMES
count() {
	total=$((total + $1 + $2)) bad=$((bad + $2)) names=$names${names:+${3:+, }}$3
}

# run LISTED COMMAND...: runs that many tests, and counts what their report says.
run() {
	listed=$1 && shift
	{ result=$("$@" --test-threads 1 --color never --format pretty 2>&1 3>&- 4<&- 5>&- | judge "$listed" 3>&1 >&5); } 5>&1
	read -r passed failed which <<-END
		$result
	END
	count "$passed" "$failed" "$which"
}

show_errors() {
	sed "/^warning/,/^\$/d; s,$copy/,,g; s/$secret//g" "$work/errors" | head -n 60 >&2
}

test_program() {
	[ -f "$program" ] || finish 1 "the program '$program' is missing"
	{ mkdir "$copy" && cp -R . "$copy" && chmod -R u+w "$copy" && mkdir -p "$copy/tests"; } || finish 3 'cannot copy the workdir'
	if [ -f "$suite/Cargo.toml" ]; then
		cp -R "$suite/." "$copy" && (cd "$suite" && find tests -maxdepth 2 -name '*.rs')
	elif [ -d "$suite" ]; then
		cp -R "$suite/." "$copy/tests" && (cd "$suite" && find . -name '*.rs' | sed 's/^\./tests/')
	else
		cp "$suite" "$copy/tests" && echo "tests/${suite##*/}"
	fi >"$work/files" || finish 3 "cannot read the tests in '$suite'"
	chmod -R u+w "$copy"

	# In a package, a program that lies outside src is the library.
	case $program in /*) root=${program##*/} ;; *) root=${program#./} ;; esac
	if [ -f "$copy/Cargo.toml" ]; then
		need cargo
		case $root in src/* | */src/*) ;; *) root=src/lib.rs ;; esac
	fi
	mkdir -p "$(dirname "$copy/$root")" && cp "$program" "$work/program" && cd "$copy" || exit 1

	# Each file that has tests is checked before the program has any say.
	sort "$work/files" | while IFS= read -r file; do
		! grep -Eq '#\[([a-z_]+::)?r?test' "$file" || echo "$file"
	done >"$work/suites"
	[ -s "$work/suites" ] || finish 3 "'$suite' has no tests"
	while IFS= read -r file; do
		{ echo '#[cfg(any())] mod unused {' | tr -d '\n' && cat "$file" && printf '\n}\n'; } >"$work/syntax.rs"
		rustc --edition 2021 --crate-type lib --emit metadata -A warnings --error-format short -o "$work/syntax" \
			"$work/syntax.rs" 2>"$work/errors" ||
			finish 3 "the suite has a syntax error: ${file##*/}$(sed -n '1s/^[^:]*//p' "$work/errors")"
	done <"$work/suites"
	if [ -f Cargo.toml ]; then
		cp "$work/program" "$root"
		cargo metadata --offline --format-version 1 >/dev/null 2>"$work/errors" ||
			finish 3 "cargo cannot use the package offline: $(grep -m 1 '^error' "$work/errors")"
	fi
	declared=$(tr '\n' '\0' <"$work/suites" | xargs -0 cat | grep -Ec '#\[([a-z_]+::)?r?test')

	while IFS= read -r file <&4; do
		cp "$file" "$work/original"
		if ! build "$file" 2>"$work/errors"; then
			show_errors
			finish 1 "$declared of $declared tests failed: the program does not compile with them"
		fi
		cp "$work/original" "$file"
		listed=$("$work/tests" --list "$filter" 2>/dev/null </dev/null 4<&- | grep -v zzzzzzzz_sbx | grep -c ': test$') ||
			finish 1 "$declared of $declared tests failed: they are not in the program that was built"
		run "$listed" "$work/tests" "$filter"
	done 4<"$work/suites"
}

# Prints "KIND|NAME|ROOT-FILE|MODULE" for each of cargo's targets that has tests in the suite.  MODULE
# starts the names of those tests, if the suite is only a part of the target.
list_targets() {
	grep -o '{"kind":\[[^}]*"test":true' "$work/metadata" | suite=$suite top=$top awk '
		function field(key) { match($0, "\"" key "\":\\[?\"[^\"]*"); text = substr($0, RSTART, RLENGTH); sub(/.*"/, "", text); return text }
		function beneath(path, directory) { return index(path "/", directory "/") == 1 }
		BEGIN { suite = ENVIRON["top"] "/" ENVIRON["suite"]; sub(/\/\.$/, "", suite) }
		{
			kind = field("kind"); file = home = field("src_path"); sub(/\/[^\/]*$/, "", home)
			if (kind !~ /^(bin|test|example|bench)$/) kind = "lib"
			target = kind "|" field("name") "|" substr(file, length(ENVIRON["top"]) + 2) "|"
			if (beneath(file, suite)) { print target; if (file == suite) named = 1 }
			else if (beneath(suite, home)) {
				module = substr(suite, length(home) + 2); sub(/(\/mod)?\.rs$/, "", module); gsub(/\//, "::", module)
				parts = parts target module "::\n"
			}
		}
		END { if (!named) printf "%s", parts }'
}

# Runs `cargo test` in the package of the current target.
cargo_test() {
	(cd "./$(dirname "$file")" && cargo test --offline --quiet "$@" 4<&-)
}

# In JSON, the compiler's warnings are easy to leave out.
cargo_report() {
	cargo_test --message-format json "$@" 2>&1 | grep --line-buffered -av '^{"reason":'
}

test_target() {
	if [ "$kind" = lib ]; then set -- --lib; else set -- "--$kind" "$name"; fi
	# A patch may remove the tests of a file that it edits, so unit tests are not named by theirs.
	if [ "$kind" = test ]; then label=$file; else label="$kind $name"; fi
	if ! cargo_test "$@" --no-run --message-format json-render-diagnostics >"$work/built" 2>"$work/errors"; then
		! grep -q '^error: target .* requires the features' "$work/errors" || return 0
		cmp -s "$work/errors" "$work/shown" || show_errors
		cp "$work/errors" "$work/shown"
		! grep -q -e --offline "$work/errors" ||
			finish 1 'the project does not compile: a dependency is missing, and only --setup can fetch it'
		count 0 1 "$file (does not compile)"
		return
	fi
	# A target with a harness of its own has no report, so it can fail but proves nothing.
	if ! sed -n 's/.*"executable":"\([^"]*\)".*/\1/p' "$work/built" | tr '\n' '\0' | xargs -0 grep -q "$secret"; then
		[ "$module" ] || cargo_test "$@" || count 0 1 "$file"
		return
	fi
	cargo_report "$@" -- --list </dev/null | sed -n 's/: test$//p' >"$work/listed"
	grep -qx zzzzzzzz_sbx "$work/listed" || { count 0 1 "$file (its tests cannot be listed)" && return; }
	grep -vx zzzzzzzz_sbx "$work/listed" | grep "^$module" >"$work/chosen"
	if [ -s "$work/chosen" ]; then
		# shellcheck disable=SC2046 # The name of a test is one word.
		run "$(grep -c . "$work/chosen")" cargo_report "$@" -- ${module:+--exact zzzzzzzz_sbx} $([ ! "$module" ] || cat "$work/chosen")
	fi
	# The names of doc tests hold line numbers, which a patch moves, so they are not listed.
	if [ "$kind$module" = lib ] && [ -d "$suite" ]; then
		cargo_report --doc >"$work/report"
		! grep -q '^test result: FAILED' "$work/report" || { cat "$work/report" && count 0 1 "the doc tests of $name"; }
		count "$(awk '/^test result: / { sum += $4 } END { print sum + 0 }' "$work/report")" 0 ''
	fi
}

test_project() {
	need cargo
	passed_list=/tmp/.sbx-passed
	: >"$passed_list"
	if [ -d "$suite" ]; then place=$suite; else place=$(dirname "$suite"); fi
	(cd "$place" && cargo metadata --offline --no-deps --format-version 1) >"$work/metadata" ||
		finish 1 'the project does not compile'
	list_targets >"$work/targets"
	[ -s "$work/targets" ] || finish 3 "no target of cargo has tests in '$suite'; --check runs any other tests"
	cut -d '|' -f 3 "$work/targets" | sort -u | while IFS= read -r file; do
		mkdir -p "$work/kept/$(dirname "$file")" && cp -p "./$file" "$work/kept/$file" && add_last_test "./$file"
	done
	while IFS='|' read -r kind name file module <&4; do
		test_target
	done 4<"$work/targets"
}

if [ "$program" = . ]; then test_project; else test_program; fi
[ "$bad" = 0 ] || finish 1 "$bad of $total tests failed: $names"
[ "$total" -gt 0 ] || finish 1 'no test ran'
finish 0 "all $total tests passed"
