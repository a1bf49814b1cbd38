# shellcheck shell=sh
# usage: run-tests.sh SUITE PROGRAM
# Builds a Rust suite with `cargo test` if there is a Cargo.toml, or else with `rustc --test`, and
# judges it by the report.  sbx-languages(7) has the contract.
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

command -v rustc >/dev/null || finish 3 "the sandbox has no 'rustc'; install the package 'rustc'"
work=$(mktemp -d) || finish 3 'cannot make a temporary directory'
trap 'rm -rf "$work"' EXIT
secret=$(od -An -N12 -tx1 /dev/urandom | tr -d ' \n')
copy=$work/copy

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
	command -v cargo >/dev/null || finish 3 "the sandbox has no 'cargo'; install the package 'cargo'"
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

# build FILE: makes $work/tests, and sets the filter that leaves out the program's own tests.
build() {
	cp "$work/program" "$root"
	printf '\n#[test] fn zzzzzzzz_sbx() { ::std::io::Write::write_all(&mut ::std::io::stdout(), b"\\n%s\\n").unwrap(); }\n' \
		"$secret" >>"$1"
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
	awk -v secret="$secret" -v listed="$1" '
		function plain(name) { sub(/.*sbx_suite::/, "", name); return name }
		$0 == secret { completed = 1; after = 1; next }
		/zzzzzzzz_sbx/ || (after && ($0 == "ok" || $0 == "")) { next }
		{ after = 0; line = $0; gsub(/sbx_suite::/, "", line); print line }
		/^test [^ ]+ .*\.\.\. / { last = plain($2); if (/\.\.\. ok$/) seen++ }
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

total=0 bad=0 names=''
while IFS= read -r file <&4; do
	cp "$file" "$work/original"
	if ! build "$file" 2>"$work/errors"; then
		sed "s,$copy/,,g; s/$secret//g" "$work/errors" | head -n 60 >&2
		finish 1 "$declared of $declared tests failed: the program does not compile with them"
	fi
	cp "$work/original" "$file"
	listed=$("$work/tests" --list "$filter" 2>/dev/null </dev/null 4<&- | grep -v zzzzzzzz_sbx | grep -c ': test$') ||
		finish 1 "$declared of $declared tests failed: they are not in the program that was built"
	{ result=$("$work/tests" --test-threads 1 --color never "$filter" 2>&1 3>&- 4<&- 5>&- | judge "$listed" 3>&1 >&5); } 5>&1
	read -r passed failed which <<-END
		$result
	END
	total=$((total + passed + failed)) bad=$((bad + failed)) names=$names${names:+${which:+, }}$which
done 4<"$work/suites"
[ "$bad" = 0 ] || finish 1 "$bad of $total tests failed: $names"
[ "$total" -gt 0 ] || finish 1 'no test ran'
finish 0 "all $total tests passed"
