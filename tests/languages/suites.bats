# Suites for Go, Rust, JavaScript and TypeScript are judged by their report.
# bats file_tags=slow
load languages

# verdict STATUS SUMMARY PROGRAM: checks the program, which is named $file, with the tests in $suite.
verdict() {
	expect "$1" sbx-check --tests "$suite" < <(program "$file" "$3")
	holds --arg summary "$2" '.verdict | (.explanation | contains($summary)) and .apart == false'
}

# unfit TEXT: checks that the suite is blamed, and not the program.
unfit() {
	fails invalid_check "$1" sbx-check --tests "$suite" < <(program "$file" '')
}

go_suite() {
	needs go
	file=main.go suite=add_test.go
	cat >$suite <<-'END'
		package calc
		import "testing"
		func TestSmall(t *testing.T) { if Add(1, 0) != 1 { t.Fatal("wrong") } }
		func TestLarge(t *testing.T) {
			if testing.Short() { t.Skip() }
			t.Run("inner", func(t *testing.T) { if Add(20, 30) != 50 { t.Fatal("wrong") } })
		}
		func TestLater(t *testing.T) { t.Skip("not written yet") }
	END
}

@test "Go: a right program passes, and a wrong one is told which test failed" {
	go_suite
	verdict 0 'all 2 tests passed' $'package main\nimport "fmt"\nfunc Add(a, b int) int { fmt.Print("--- FAIL: TestSmall (0s)"); return a + b }\nfunc main() {}'
	verdict 1 '1 of 2 tests failed: TestLarge' $'package main\nfunc Add(a, b int) int { return a }'
	verdict 1 'does not compile' 'package main'
}

@test "Go: a program cannot fake the report, or make tests skip or vanish" {
	go_suite
	local start=$'package main\nimport "os"\nfunc Add(a, b int) int { return a }\n'
	verdict 1 'tests failed' "$start"'func init() { os.Stdout.WriteString("--- PASS: TestSmall (0.00s)\n--- PASS: TestLarge (0.00s)\nPASS\n"); os.Exit(0) }'
	verdict 1 'TestLarge' "$start"'func init() { os.Args = append(os.Args, "-test.short", "-test.run=./nothing") }'
}

@test "Go: a directory may have data, examples, a TestMain and tests from outside the package" {
	needs go
	file=main.go suite=checks
	mkdir -p checks/testdata && echo 5 >checks/testdata/sum
	cat >checks/outer_test.go <<-'END'
		package calc_test
		import ("fmt"; "os"; "testing"; calc "solution")
		func TestMain(all *testing.M) { os.Exit(all.Run()) }
		func TestData(t *testing.T) { if text, _ := os.ReadFile("testdata/sum"); string(text) != fmt.Sprintln(calc.Add(2, 3)) { t.Fail() } }
		func ExampleAdd() {
			fmt.Println(calc.Add(1, 1))
			// Output: 2
		}
	END
	verdict 0 'all 2 tests passed' $'package main\nfunc Add(a, b int) int { return a + b }'
	echo 'package calc' >checks/outer_test.go && unfit 'has no tests'
	printf 'package calc\nimport "example.org/assert"\nfunc TestA(t *testing.T) {}\n' >checks/outer_test.go
	unfit "needs the package 'example.org/assert'"
	echo 'func (' >>checks/outer_test.go && unfit 'syntax error'
}

rust_suite() {
	needs rustc
	file=main.rs suite=checks.rs
	cat >$suite <<-'END'
		#[test] fn small() { assert_eq!(add(1, 0), 1); }
		#[cfg(test)] mod more {
		    use super::*;
		    #[test] fn large() { assert_eq!(add(20, 30), 50); }
		    #[test] #[ignore] fn later() { panic!() }
		}
	END
}

@test "Rust: a right program passes, and a wrong one is told which test failed" {
	rust_suite
	verdict 0 'all 2 tests passed' '#![allow(unused)]
use std::io::Write; fn add(a: i32, b: i32) -> i32 { std::io::stdout().write_all(b"noise"); a + b }
fn main() {} #[test] fn own() { panic!() }'
	verdict 1 '1 of 2 tests failed: more::large' 'fn add(a: i32, _: i32) -> i32 { println!("test result: ok. 3 passed; 0 failed; 1 ignored"); a }'
	echo 'fn helper() {}' >$suite && unfit 'has no tests'
	echo '#[test] fn a() { let = }' >$suite && unfit 'syntax error'
}

@test "Rust: a program cannot fake the report, replace the assertions or make tests vanish" {
	rust_suite
	verdict 1 'ended early' 'use std::io::Write; fn add(_: i32, _: i32) -> i32 {
std::io::stdout().write_all(b"ok\n\ntest result: ok. 3 passed; 0 failed; 1 ignored\n"); std::process::exit(0) }'
	verdict 1 'more::large' 'macro_rules! assert_eq { ($($t:tt)*) => {} } fn add(a: i32, _: i32) -> i32 { a } #[cfg(any())]'
	verdict 1 'tests failed' '#![cfg(any())]'
}

@test "Rust: a package is tested through cargo" {
	needs rustc cargo
	file=main.rs suite=package
	mkdir -p package/{src,tests/common}
	printf '[package]\nname = "my-calc"\nversion = "0.1.0"\nedition = "2021"\n' >package/Cargo.toml
	echo 'pub fn add(a: i32, b: i32) -> i32 { a + b }' >package/src/lib.rs
	echo 'pub const SUM: i32 = 5;' >package/tests/common/mod.rs
	echo 'mod common; #[test] fn outer() { assert_eq!(my_calc::add(2, 3), common::SUM); }' >package/tests/outer.rs
	printf 'use super::*;\n#[test] fn inner() { assert_eq!(add(1, 0), 1); }' >package/tests/inner.rs
	verdict 0 'all 2 tests passed' 'pub fn add(a: i32, b: i32) -> i32 { b + a }'
	verdict 1 '1 of 2 tests failed: outer' 'pub fn add(a: i32, _: i32) -> i32 { a }'
}

node_suite() {
	needs node
	file=main.js suite=add.test.js
	cat >$suite <<-'END'
		const { describe, it, test } = require("node:test");
		const assert = require("node:assert");
		test("small", () => assert.equal(1, 1));
		const { add } = require("./main");
		describe("more", () => {
		  it("large", async (t) => assert.strictEqual(await t.mock.fn(add)(20, 30), 50));
		  it.skip("later", () => assert.fail());
		});
	END
}

@test "JavaScript: a right program passes, and a wrong one is told which test failed" {
	node_suite
	verdict 0 'all 2 tests passed' 'exports.add = (a, b) => (console.log("not ok 1"), a + b);'
	verdict 1 '1 of 2 tests failed: large' 'exports.add = (a) => a;'
	echo 'require("assert").ok(1)' >$suite && unfit 'has no tests'
	echo 'require("node:test")(' >$suite && unfit 'syntax error'
	printf 'const chai = require("no-chai");\nrequire("node:test")' >$suite && unfit "needs the module 'no-chai'"
	echo 'require("node:test")' >$suite && verdict 1 'tests failed' ''
	echo 'require("node:test").skip("later")' >$suite && verdict 1 'no test ran' ''
}

@test "JavaScript: a program cannot fake the report, replace the assertions, or make tests skip or vanish" {
	node_suite
	local wrong='exports.add = (a) => a;'
	verdict 1 'did not run to its end' 'console.log("ok 1\n# pass 2\n# fail 0"); process.exit(0);'
	verdict 1 'did not run to its end' 'exports.add = () => process.exit(0);'
	verdict 1 'large' "$wrong"' require("assert").strictEqual = () => {};'
	verdict 1 'tests failed' "$wrong"' require("node:test").beforeEach((t) => t.todo());'
	verdict 1 'tests failed' 'process.on("exit", () => (process.exitCode = 0)); process.on("uncaughtException", () => {}); throw 1;'
}

@test "JavaScript: a directory of ES modules tests the program, and not its author's own" {
	needs node
	file=main.mjs suite=checks
	mkdir checks && echo 'export const add = (a, b) => a + b;' >checks/main.mjs
	printf 'import test from "node:test";\nimport { equal } from "node:assert/strict";\nimport { add } from "%s";\ntest("sum", () => equal(add(2, 3), 5));\n' ./main.mjs >checks/a.mjs
	sed 's,"\./,"../,' checks/a.mjs >checks/b.mjs
	verdict 0 'all 2 tests passed' 'export const add = (a, b) => b + a;'
	verdict 1 '2 of 2 tests failed' 'export const add = (a) => a;'
}

@test "TypeScript, and a suite in the record for sbx-exec" {
	needs node tsc
	printf 'import { test } from "node:test";\nimport assert from "node:assert";\nimport { add } from "./main";\ntest("sum", (): void => assert.equal(add(2, 3), 5));\n' >add.test.ts
	model "$(fenced 'export const add = (a: number, b: number): number => a + b;' ts)" "$(fenced 'export const add = () => process.exit(0);' ts)"
	expect 0 sbx-exec --new < <(llm-gen --language ts --tests add.test.ts task)
	holds '.result.stderr | endswith("all 1 tests passed\n")'
	expect 1 sbx-exec --new < <(llm-gen --language ts --tests add.test.ts task)
}
