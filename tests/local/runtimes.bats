# Runtimes that size their heaps by the machine see the sandbox's memory instead.
load ../languages/languages

# An rlimit stops an init that was built with AddressSanitizer.
NONE=none
[[ ! ${SBX_TEST_SANITIZED-} ]] || NONE=''

# Holds this many megabytes, and makes two gigabytes of garbage that lives long enough to be promoted.
java_churn() {
	cat <<-END
		public class Main { public static void main(String[] words) {
			byte[][] live = new byte[$1 * 16][];
			for (int i = 0; i < 32000; i++) live[i % live.length] = new byte[65536];
			System.out.println("done");
		} }
	END
}

@test "the guest's kernel files give its limit, with a cgroup or without, and cannot be changed" {
	needs_sandbox
	make_image
	for root in '' --image=image; do
		for cgroup in "${SBX_CGROUP-}" $NONE; do
			SBX_CGROUP=$cgroup new_box --memory 96M ${root:+"$root"}
			[[ $cgroup != none || $(guard memory) == rlimit ]]
			[[ $(guest 'cat /sys/fs/cgroup/memory.max') == $((96 << 20)) ]]
			[[ $(guest 'cat /proc/meminfo') =~ ^MemTotal:\ +98304\ kB ]]
			for file in /sys/fs/cgroup/{memory.max,cgroup.procs} /proc/{meminfo,cgroups}; do
				expect 2 guest "echo 1 >$file"
				[[ $stderr == *'Read-only file system'* ]]
			done
			[[ ! $(guest 'ls -p /sys/fs/cgroup') =~ / ]]
			sbx-delete -s box
		done
	done
}

@test "free and nproc show the limit and the processors, and never more memory than the machine has" {
	new_box --memory 96M
	[[ $(guest 'free -m 2>&1') =~ ^\ +total.*Mem:\ +96\  ]]
	[[ $(guest nproc) == "$(nproc)" ]]
	[[ $(sbx-exec --new --raw --memory 100000G -- head -n 1 /proc/meminfo) == "$(head -n 1 /proc/meminfo)" ]]
}

# bats test_tags=slow
@test "Java with 60 MB live and much garbage finishes in 512M: with a cgroup, without, and in an image" {
	needs java javac
	java_churn 60 >Main.java && javac Main.java
	java=$(realpath /usr/bin/java)
	make_image
	for file in $(ldd "${java%/bin/java}"/lib/{server/libjvm,libjli,libnet}.so | grep -o ' /[^ :]*\.so[^ ]*'); do
		[[ $file == "${java%/bin/java}"/* ]] || install -D "$file" "image$file"
	done
	in_image=(--image image --mount "${java%/bin/java}" --mount /etc/java-*-openjdk)
	for place in cgroup $NONE image; do
		case $place in
		cgroup) new_box --memory 512M ;;
		none) SBX_CGROUP=none new_box --memory 512M ;;
		image) new_box --memory 512M "${in_image[@]}" ;;
		esac
		sbx-put -s box Main.class
		expect 0 guest "$java Main"
		[[ $output == 'done' && ! $stderr ]]
		expect 0 guest "$java -Xlog:gc+init -version"
		[[ $output == *"Memory: 512M"* && $output == *" $(nproc) available"* ]]
		sbx-delete -s box
	done
}

# bats test_tags=slow
@test "a Java solution may keep more than half of the memory" {
	needs java javac
	one_case '' 'done'
	expect 0 sbx-check --cases cases --timeout 60 --memory 512M < <(program Main.java "$(java_churn 280)")
}

# bats test_tags=slow
@test "Node sizes its heap by the limit" {
	needs node
	new_box --memory 512M
	[[ $(guest 'node -p "os.totalmem() / 2 ** 20"') == 512 ]]
	(($(guest 'node -p "v8.getHeapStatistics().heap_size_limit"') < 512 << 20))
}

# bats test_tags=slow
@test "Go collects its garbage before it reaches the limit" {
	needs go
	one_case '' 'done'
	expect 0 sbx-check --cases cases --timeout 60 --memory 512M < <(program main.go 'package main
import "fmt"
func main() {
	live := make([][]byte, 300*16)
	for i := 0; i < 20000; i++ {
		block := make([]byte, 65536)
		for at := 0; at < len(block); at += 4096 { block[at] = 1 }
		live[i%len(live)] = block
	}
	fmt.Println("done")
}')
}
