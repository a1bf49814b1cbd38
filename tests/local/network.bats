# --allow and --net open.  The only servers are the test's own, on loopback.
load ../helpers/common

setup() {
	enter_scratch
	echo hello >page
	serve files.py . "$scratch/log"
	web=$port
}

# to_proxy TEXT: sends it from the guest, and prints the answer.
to_proxy() {
	printf '%b' "$1" | sbx-exec -s box --raw --stdin - python3 -c 'import socket, sys
proxy = socket.create_connection(("127.0.0.1", 3128))
proxy.sendall(sys.stdin.buffer.read()), proxy.shutdown(socket.SHUT_WR)
sys.stdout.buffer.write(proxy.makefile("rb").read())'
}

@test "an allowed host is reached by plain HTTP and through a tunnel, at any size" {
	head -c 5M /dev/urandom >big
	new_box --allow "LocalHost:$web"
	[[ $(guard net) == proxy ]]
	guest "curl -sf http://localhost:$web/big" | cmp - big
	guest "curl -sf --proxytunnel http://localhost:$web/big" | cmp - big
	[[ $(guest "python -c 'import urllib.request as u; print(u.urlopen(\"http://localhost:$web/page\").read())'") == "b'hello\n'" ]]
}

@test "another host or port is refused by name, and there is no way around the proxy" {
	new_box --allow localhost --allow "allowed.invalid:$web"
	[[ $(guest "curl -s http://localhost:$web/page") == *"refused localhost:$web"*--allow* ]]
	expect 1 guest "python -c 'import urllib.request as u; u.urlopen(\"https://other.invalid/\")'"
	[[ $stderr == *"403 sbx: refused other.invalid:443"* ]]
	expect 7 guest "curl -s --noproxy '*' http://localhost:$web/page"
	[[ ! -e $scratch/log ]]
}

@test "a wildcard does not reach loopback" {
	new_box --allow "*.0.0.1:$web"
	[[ $(to_proxy "GET http://127.0.0.1:$web/page HTTP/1.1\r\n\r\n") == "HTTP/1.1 403 "*"not public"* ]]
	[[ ! -e $scratch/log ]]
}

@test "the server sees the host that was judged, and none of the proxy's headers" {
	new_box --allow "localhost:$web"
	[[ $(to_proxy "GET http://localhost:$web/page HTTP/1.1\r\nHost: other.invalid\r\nProxy-Authorization: x\r\nX-Mine: 1\r\n\r\n") == *hello ]]
	grep -qx "Host: localhost:$web" "$scratch/log"
	grep -qx "X-Mine: 1" "$scratch/log"
	refute grep -E 'other.invalid|Proxy-' "$scratch/log"
}

@test "a request that could be read in two ways is refused" {
	new_box --allow "localhost:$web"
	for request in "GET http://localhost:$web@other.invalid/ HTTP/1.1" "GET /page HTTP/1.1\r\nHost: localhost:$web" \
		"CONNECT localhost HTTP/1.1" "GET http://localhost:$web/ HTTP/1.1\r\n Host: other.invalid" \
		"GET http://localhost:$web/\rHost:other.invalid HTTP/1.1" "GET ftp://localhost:$web/ HTTP/1.1"; do
		[[ $(to_proxy "$request\r\n\r\n") == "HTTP/1.1 400 "* ]]
	done
	[[ ! -e $scratch/log ]]
}

@test "the guest's own loopback still works beside the proxy, which is not root" {
	mark=$(marker)
	new_box --allow allowed.invalid
	guest "echo mine >page; python3 -m http.server -b 127.0.0.1 8000 & sleep $mark &"
	eventually guest 'curl -sf http://localhost:8000/page | grep mine'
	(($(ps -o uid= -p "$(pgrep -P "$(keeper_of "$mark")" sbx-proxy)") != 0))
}

@test "the user's own proxy is used on the way out, and the guest does not learn of it" {
	serve tunnel.py "$web" "$scratch/tunnels"
	http_proxy=http://name:hidden@127.0.0.1:$port new_box --allow allowed.invalid
	[[ $(guest 'curl -s http://allowed.invalid/page') == hello && $(<"$scratch/tunnels") == allowed.invalid:80 ]]
	[[ $(guest env) != *hidden* ]]
}

@test "--net open shares the host's loopback, but where Landlock can, not its abstract sockets" {
	serve listen.py "@sbx-test-$$" "$scratch/reached"
	new_box --net open
	[[ $(guest "curl -s http://localhost:$web/page") == hello ]]
	[[ $(guard landlock) == *sockets* ]] || skip "this kernel's Landlock does not cover sockets"
	refute guest "$(connect "@sbx-test-$$")"
}

@test "a malformed rule, or one that --net open would void, is refused" {
	for rule in '*' 'https://pypi.org' 'a.*.org' 'a:0' 'a:65536' ''; do
		fails usage "--allow needs HOST[:PORT]" sbx-create --allow "$rule"
	done
	fails usage "not 'https://me:***@a.invalid/'" sbx-create --allow "https://me:$(printf %0300d 0)@a.invalid/"
	fails usage "give one" sbx-create --allow a --net open
}
