# Ordinary programs behave in a sandbox as they do on an ordinary machine.
# bats file_tags=slow
load ../helpers/common

setup() { enter_scratch && new_box; }

needs() { guest "$1" >/dev/null 2>&1 || lacking "what '$1' needs"; }

@test "pip installs a wheel for the next command, and the host is unchanged" {
	make_wheel
	sbx-put -s box ./*.whl
	guest 'pip install -q --no-index ./*.whl'
	[[ $(guest 'cd /; python -c "import canary; print(canary.WORD)"') == installed ]]
	refute python3 -c 'import canary'
}

@test "matplotlib saves a figure without a complaint" {
	needs 'python -c "import matplotlib"'
	expect 0 guest 'python -c "import matplotlib.pyplot as p; p.plot([1, 2]); p.savefig(\"a.png\")"; head -c 4 a.png | tail -c 3'
	[[ $output == PNG && ! $stderr ]]
}

@test "pytest runs in a venv" {
	needs 'python -c "import pytest"'
	expect 0 guest 'python -m venv --without-pip --system-site-packages v && . v/bin/activate
		echo "def test_a(tmp_path): import sys; assert sys.prefix == \"/workspace/v\"" >test_a.py; python -m pytest -q'
	[[ $output == *"1 passed"* ]]
}

@test "programs that copy with sendfile fall back" {
	guest 'seq 100000 >a; cp a b; cat b | cat >c; python -c "import shutil; shutil.copy(\"c\", \"d\")"; cmp a d'
}

@test "git commits and make compiles" {
	needs 'git --version'
	expect 0 guest 'echo "int main(void) { return 0; }" >a.c; make -s a && ./a && git init -q && git add a.c && git commit -qm one && git log --format=%s'
	[[ $output == one ]]
}

@test "Node and Java start within the default limits" {
	needs 'command -v node && command -v javac'
	[[ $(guest "node -p 'new WebAssembly.Memory({initial: 1}).buffer.byteLength'") == 65536 ]]
	[[ $(guest 'echo "import java.nio.file.*; class A { public static void main(String[] a) throws Exception {
		Files.copy(Path.of(\"A.java\"), Path.of(\"B\")); System.out.print(java.util.UUID.randomUUID().version()); } }" >A.java; java A.java') == 4 ]]
}

@test "the idioms of shell scripts work, also for a caller that ignores signals" {
	sbx-delete -s box
	(trap '' INT PIPE && umask 077 && new_box)
	expect 0 sbx-exec -s box --raw --stdin - bash -e -c '
		cat /dev/stdin >/dev/stdout; echo err >/dev/stderr
		diff <(echo a) <(echo a); yes | head -n 1; umask; whoami; tput cols
		trap "echo int" INT; kill -INT $$
		script -qc tty /dev/null; ls -l /proc/self/exe /var/run/ "$(mktemp)" >/dev/null; awk "BEGIN { print 1 }"' <<<in
	[[ $(tr -d '\r' <<<"$output" | xargs) == 'in y 0022 user 80 int /dev/pts/0 1' && $stderr == err ]]
}

@test "a gibibyte goes in and out in bounded memory" {
	[[ ! ${SBX_TEST_SANITIZED-} ]] || skip "a sanitizer needs far more address space"
	truncate -s 1G big && echo end >>big
	prlimit --as=$((32 << 20)) sbx-put -s box big
	prlimit --as=$((32 << 20)) sbx-get -s box --to out big
	cmp big out/big
}
