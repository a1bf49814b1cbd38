# --repo with --tests in Go, Rust and Node, and the toolchains that a project's files ask for.
# bats file_tags=slow
load ../languages/languages
load repo

setup() { enter_scratch && needs_sandbox; }

# write PATH LINE...
write() {
	mkdir -p "$(dirname "$1")" && printf '%s\n' "${@:2}" >"$1"
}

# baseline SUITE: checks the project as it is.
baseline() {
	expect 0 sbx-check -n --repo . --tests "$1" --baseline --no-fail
}

# passed NAME...: requires that just these tests passed in the baseline.
passed() {
	[[ $($JQ -r '.sbx_repo.baseline.tests | sort[]' <<<"$output") == "$(printf '%s\n' "$@")" ]]
}

go_module() {
	needs go
	write go.mod 'module example.org/cal' 'go 1.18'
	write dates/leap.go 'package dates' 'func IsLeap(y int) bool { return y%4 == 1 }' 'func Days() int { return 7 }'
	write dates/leap_test.go 'package dates' 'import "testing"' 'func TestLeap(t *testing.T) { want(t, IsLeap(2024)) }'
	write dates/days_test.go 'package dates' 'import "testing"' 'func want(t *testing.T, ok bool) { if !ok { t.Fail() } }' \
		'func TestDays(t *testing.T) { want(t, Days() == 7) }' 'func TestOld(t *testing.T) { t.Fail() }'
}

@test "Go: a file's tests decide, and a patch must compile and keep its neighbours passing" {
	go_module
	model "$(block dates/leap.go 'func Days() int { return 7 }' 'func Days() int { return eight }')" \
		"$(block dates/leap.go $'func IsLeap(y int) bool { return y%4 == 1 }\nfunc Days() int { return eight }' \
			$'func IsLeap(y int) bool { return y%4 == 0 }\nfunc Days() int { return 8 }')" \
		"$(block dates/leap.go 'func Days() int { return 8 }' 'func Days() int { return 7 }')"
	expect 0 sbx-loop --repo . --tests dates/leap_test.go task
	[[ $(prompt 2) == *"undefined: eight"* && $(prompt 3) == *dates/days_test.go::TestDays* && $output == *"y%4 == 0"* ]]
}

@test "Go: a directory has packages, build tags, skips, a TestMain and tests that start themselves" {
	go_module
	write node_modules/test_other.py
	write dates/tagged_test.go '//go:build never' '' 'package dates' 'func TestTagged(t *testing.T) {}'
	write cmd/main.go 'package main' 'func main() {}'
	write self/self_test.go 'package self_test' 'import ("os"; "os/exec"; "testing")' \
		'func TestMain(m *testing.M) { os.Exit(m.Run()) }' \
		'func TestChild(t *testing.T) { if os.Getenv("CHILD") == "" { t.Skip() } }' \
		'func TestParent(t *testing.T) { c := exec.Command(os.Args[0], "-test.run=Child"); c.Env = []string{"CHILD=1"}' \
		'if c.Run() != nil { t.Fail() } }'
	write quit/quit.go 'package quit' 'import "os"' 'func init() { println("PASS"); os.Exit(0) }'
	write quit/quit_test.go 'package quit' 'import "testing"' 'func TestQuit(t *testing.T) {}'
	baseline .
	holds '.result.check.summary == "3 of 5 tests failed: TestOld, TestLeap, TestQuit (did not finish)"'
	passed dates/days_test.go::TestDays self/self_test.go::TestParent
}

cargo_package() {
	needs cargo
	write Cargo.toml '[package]' 'name = "cal"' 'version = "0.1.0"' 'edition = "2021"'
	write src/lib.rs '#![no_std]' 'pub mod days;' 'pub fn is_leap(y: u32) -> bool { y % 4 == 1 }'
	write src/days.rs 'pub fn days() -> u32 { 7 }' '#[test] fn week() { assert_eq!(days(), 7) }'
	write tests/leap.rs '#[test] fn leap() { assert!(cal::is_leap(2024)) }' '#[test] fn odd() { assert!(!cal::is_leap(3)) }'
}

@test "Rust: the package's tests decide, and the compiler's errors reach the model" {
	cargo_package
	leap='pub fn is_leap(y: u32) -> bool { y % 4 =='
	model "$(block src/lib.rs "$leap 1 }" "$leap zero }")" "$(block src/lib.rs "$leap zero }" "$leap 0 }")"
	expect 0 sbx-loop --repo . --tests . task
	[[ $(prompt 1) == *"1 of 3 tests failed: leap"* && $(prompt 2) == *"cannot find value"* && $output == *"== 0"* ]]
}

@test "Rust: a source file has its own unit tests, and the whole package has doc tests too" {
	cargo_package
	baseline tests/leap.rs
	passed tests/leap.rs::odd
	baseline src/days.rs
	holds '.result.check.summary == "all 1 tests passed"'
	write tests/quit.rs '#[test] fn quit() { std::process::exit(0) }'
	printf '%s\n' '/// ```' '/// assert!(false);' '/// ```' 'pub fn documented() {}' >>src/lib.rs
	baseline .
	holds '.result.check.summary | contains("doc tests of cal") and contains("leap") and contains("ended early")'
	passed 'lib cal::days::week' tests/leap.rs::odd
	printf '%s\n' '[dependencies]' 'absent = "1"' >>Cargo.toml
	baseline tests
	holds '.result.check.summary | contains("--setup")'
}

@test "Node: tests of node:test decide, beside helpers and skips, and another framework is refused" {
	needs node
	write package.json '{"name": "cal", "type": "module", "exports": "./lib/leap.js"}'
	write lib/leap.js 'export const isLeap = (y) => y % 4 === 1;'
	write test/helper.js 'export { mock } from "node:test";'
	write test/leap.js 'import test from "node:test";' 'import assert from "assert";' 'import { isLeap } from "cal";' \
		'test("leap", () => assert(isLeap(2024)));' 'test("odd", () => assert(!isLeap(3)));' 'test("later", (t) => t["skip"]());'
	baseline test
	passed test/leap.js::odd
	leap='export const isLeap = (y) => y % 4 ==='
	model "$(block lib/leap.js "$leap 1;" "$leap );")" "$(block lib/leap.js "$leap );" "$leap 0;")"
	expect 0 sbx-loop --repo . --tests test task
	[[ $(prompt 2) == *SyntaxError* && $output == *"=== 0"* ]]
	write spec/leap.js 'describe("leap", () => it("works", () => {}));'
	expect 125 sbx-loop --repo . --tests spec task
	[[ $stderr == *--check* ]]
}

@test "TypeScript: the project is translated, and a test is named by its source" {
	needs node tsc
	write package.json '{"type": "module"}'
	write src/leap.ts 'export const isLeap = (y: number): boolean => y % 4 === 0;'
	write src/leap.test.ts 'import test from "node:test";' 'import assert from "assert";' 'import { isLeap } from "./leap.ts";' \
		'test("leap", () => assert(isLeap(2024)));'
	baseline .
	passed src/leap.test.ts::leap
}

@test "a project's files pick the user's toolchain" {
	chmod 755 "$scratch" "$HOME"
	write "$HOME/rust/bin/rustc" '#!/bin/sh' 'echo mine' && chmod 755 "$HOME/rust/bin/rustc"
	mkdir -p "$HOME/rust/lib/rustlib"
	PATH=$HOME/rust/bin:$PATH
	check='[ "$(rustc)" = mine ]'
	write a.txt old
	expect 1 sbx-check -n --repo . --check "$check"
	write Cargo.toml
	expect 0 sbx-check -n --repo . --check "$check"
	expect 0 sbx-exec --new --toolchain . -- sh -c "$check"
	model "$(fenced rustc bash)" "$(block a.txt old new)"
	expect 0 sbx-loop --repo . --check "$check && grep new a.txt" task
	requests '.[1].body.messages[-1].content | contains("mine")'
}
