# Each language's programs, from a model's reply to their output.
# bats file_tags=slow
load languages

# works LANGUAGE IMPORTS CODE: the program reads a number and prints its double.  If the number is 0,
# it then kills itself as a timeout would, so that no runtime can flush its buffers.
works() {
	model "$(structured "$2" "$3")"
	llm-gen --language "$1" task >record
	expect 137 sbx-exec --new --memory 512M < <($JQ '.exec.stdin = "0\n"' record)
	holds '.result.stdout == "double 0\n"'
	one_case 21 'double 42'
	expect 0 sbx-check --cases cases --memory 512M <record
}

# is_refused FILE TEXT ERROR: the build fails, and the first line that it prints matches.
is_refused() {
	expect 1 sbx-check < <(program "$1" "$2")
	holds --arg error "$3" '.result | .stage == "build" and (.stderr | test("^[^\n]*" + $error))'
}

@test "Python" {
	needs python3
	works python 'import os' $'n = int(input())\nprint("double", 2 * n)\nif not n: os.kill(os.getpid(), 9)'
}

@test "the shell" {
	needs bash
	works bash '' $'read -r n\necho double $((2 * n))\n((n)) || kill -9 $$'
}

@test "JavaScript, as an ES module" {
	needs node
	works js 'import { readFileSync } from "node:fs";' 'const n = await Number(readFileSync(0, "utf8"));
console.log("double " + 2 * n); if (!n) process.kill(process.pid, 9);'
}

@test "JavaScript loses nothing that a full pipe has not yet taken" {
	needs node
	local code='if (require.main === module) for (let i = 0; i < 9; i++) console.log("x".repeat(99999));'
	model "$(fenced "$code process.kill(process.pid, 9);" js)"
	expect 137 sbx-exec --new < <(llm-gen --language js task)
	holds '.result.stdout | length == 900000'
}

@test "TypeScript" {
	needs node tsc
	works ts 'import * as fs from "fs";' 'enum By { Two = 2 }
const n: number = Number(fs.readFileSync(0, "utf8"));
if (require.main === module) console.log(`double ${By.Two * n}`);
if (!n) process.kill(process.pid, 9);'
	expect 0 sbx-check < <(program a.ts 'import os from "os"; console.log(await Promise.resolve(os.hostname() as string));')
	holds '.result.stdout == "sandbox\n"'
	is_refused main.ts 'let a: = 1;' 'main.ts.1,8.: error'
}

@test "C" {
	needs cc
	works c 'stdio.h, signal.h' 'int main(void) { int n; scanf("%d", &n); printf("double %d\n", 2 * n); if (!n) raise(9); }'
	is_refused main.c $'#warning early\nint a = b;' 'main.c:2:9: error'
}

@test "C keeps its output at an abort, a stack overflow and a timeout" {
	needs cc
	local start=$'#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n'
	model "$(fenced "$start"'int main(void) { printf("a line\nand a half"); abort(); }' c)"
	expect 134 sbx-exec --new < <(llm-gen --language c task)
	holds '.result.stdout == "a line\nand a half"'
	expect 1 sbx-check --timeout 1 < <(program main.c "$start"'int main(void) { puts("asleep"); sleep(600); }')
	holds '.result | .status == "timeout" and .stdout == "asleep\n"'
	one_case 1 2
	expect 1 sbx-check --cases cases < <(program main.c "$start"'
		int down(volatile char *above) { volatile char here[999]; *here = *above; return down(here) + here[1]; }
		int main(void) { printf("%s%s\n", "go", "ing"); return down("a"); }')
	holds '.result.cases[0].status == "crashed" and (.result.stdout + .verdict.explanation | contains("going"))'
}

@test "a case's output is written in blocks, and not a line at a time" {
	needs cc python3 ruby perl
	one_case '' "$(yes x | head -n 99) 0"
	# The last word is the number of the process's writes, in fifties.
	expect 0 sbx-check --cases cases < <(program a.c '#include <stdio.h>
		int main(void) { long n; for (int i = 0; i < 99; i++) puts("x");
		fscanf(fopen("/proc/self/io", "r"), "%*s %*d %*s %*d %*s %*d %*s %ld", &n); printf("%ld", n / 50); }')
	expect 0 sbx-check --cases cases < <(program a.py $'for _ in range(99): print("x")\nprint(int(open("/proc/self/io").read().split()[7]) // 50)')
	expect 0 sbx-check --cases cases < <(program a.rb '99.times { puts "x" }; puts File.read("/proc/self/io").split[7].to_i / 50')
	expect 0 sbx-check --cases cases < <(program a.pl 'print "x\n" for 1..99; open F, "/proc/self/io"; print int((split " ", join "", <F>)[7] / 50)')
}

@test "C++, with cout cut loose from stdio" {
	needs c++
	works c++ $'#include <iostream>\n#include <csignal>\nusing namespace std;' 'int main() {
	ios::sync_with_stdio(false); cin.tie(nullptr);
	int n; cin >> n; cout << "double " << 2 * n << "\n"; if (!n) raise(9); }'
	one_case 1 2
	expect 1 sbx-check --cases cases < <(program a.cc '#include <iostream>
		int main() { std::ios::sync_with_stdio(false); std::cout << "go" << "ing"; throw 1; }')
	holds '.result | .cases[0].status == "crashed" and .stdout == "going"'
}

@test "Go, without its package line" {
	needs go
	works go $'fmt\nsyscall' 'func main() { var n int; fmt.Scan(&n); fmt.Println("double", 2*n); if n == 0 { syscall.Kill(syscall.Getpid(), 9) } }'
	is_refused main.go $'package solution\nfunc main() {}' 'main package'
}

@test "Rust" {
	needs rustc
	works rust 'use std::io;' 'extern "C" { fn raise(signal: i32) -> i32; }
fn main() { let mut line = String::new(); io::stdin().read_line(&mut line).unwrap();
    let n: i32 = line.trim().parse().unwrap(); println!("double {}", 2 * n); if n == 0 { unsafe { raise(9); } } }'
	is_refused main.rs 'use std::fs; fn main() { let a: i32 = ""; }' 'mismatched types'
}

@test "Java, with a package and a public class of any name" {
	needs javac
	works java 'java.util.*' 'package org.example;
class Helper { static int twice(int n) { int main = 2; return main * n; } static void main() {} }
public class Doubler { public static void main(String[] words) throws Exception {
    int n = new Scanner(System.in).nextInt(); System.out.println("double " + Helper.twice(n));
    if (n == 0) new ProcessBuilder("sh", "-c", "kill -9 $PPID").start().waitFor(); } }'
	is_refused Main.java 'public class Other { int a = ""; }' 'Main.java:1: error: incompatible'
	is_refused Main.java 'class Main {}' 'no class has the method'
}

@test "C#, and a clear error for top-level statements" {
	needs mcs mono
	works c# 'System, System.Linq, System.Numerics' 'class Doubler { static void Main() {
    var n = BigInteger.Parse(Console.ReadLine().Split().First()); Console.WriteLine($"double {2 * n}");
    if (n == 0) System.Diagnostics.Process.GetCurrentProcess().Kill(); } }'
	is_refused main.cs $'using System;\nConsole.WriteLine(1);' 'error'
	holds '.verdict.explanation | contains("no top-level statements")'
}

@test "Ruby" {
	needs ruby
	works ruby 'json' $'n = JSON.parse(gets)\nputs "double #{2 * n}" if __FILE__ == $0\nProcess.kill(9, $$) if n == 0'
}

@test "PHP, with its extensions" {
	needs php
	works php '<?php' $'<?php\n$n = trim(fgets(STDIN));\nif (ctype_digit($n)) echo "double ", 2 * $n, "\\n";\nif (!$n) posix_kill(getmypid(), 9);'
	expect 0 sbx-exec --new -- php -r 'exit(ctype_digit("1") ? 0 : 1);'
}

@test "Perl" {
	needs perl
	works perl 'strict' 'my $n = <STDIN>; print "double ", 2 * $n, "\n"; kill 9, $$ if $n == 0;'
}
