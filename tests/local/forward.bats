# Connections into a sandbox: sbx-forward, and the request beneath it.
load ../helpers/common

# listens BEHAVIOUR HOST [PORT]: starts guest/server.py in "box".
listens() {
	sbx-put -s box "$TESTS/local/guest/server.py" >/dev/null
	[[ $(guest "{ python3 -I -S server.py $* 2>/dev/null & } | head -n 1") == ready ]]
}

# forward ARG...: starts sbx-forward, and sets forwarder, record, and ports to those of the host.
forward() {
	rm -f printed && mkfifo printed
	env --default-signal=HUP,INT,TERM sbx-forward "$@" <&0 >printed 2>said 3>&- &
	started+=("${forwarder:=$!}")
	record=$(<printed)
	mapfile -t ports < <($JQ -r '.sandbox.ports[].address | ltrimstr("127.0.0.1:")' <<<"$record")
	((${#ports[@]}))
}

# client FUNCTION [PORT...]: runs that function of forward.py, by default on all the ports.
client() {
	(($# > 1)) || set -- "$1" "${ports[@]}"
	python3 -I -S "$TESTS/local/forward.py" "$1" "$forwarder" "${@:2}"
}

reach() { "$BUILD/tests/connect" box "$1"; }

@test "servers on either loopback address or on all are reached, from the host's loopback only" {
	new_box
	guest 'grep -q lo /proc/net/if_inet6' || lacking IPv6
	listens greet 127.0.0.1 8001 && listens greet ::1 8002 && listens greet 0.0.0.0 8003 && listens greet :: 8004
	forward 0:800{1,2,3,4} < <($JQ '.mine = 1' "$scratch/box.json")
	$JQ -e '.mine == 1 and (.sandbox | .workdir and (.ports | map(.port)) == [8001, 8002, 8003, 8004])' <<<"$record"
	client greets
	grep -q "$(printf ' 0100007F:%04X 00000000:0000 0A' "${ports[0]}")" /proc/net/tcp
}

@test "messages, large bodies, half-closed and many connections pass unchanged" {
	new_box
	listens echo 127.0.0.1 8001 && listens listen_after_ending 127.0.0.1 8002
	forward -s box 0:8001 0:8002
	for check in take_turns large_body many; do
		client "$check" "${ports[0]}"
	done
	client send_after_the_end "${ports[1]}"
	eventually guest 'grep -sx "still here" heard'
	[[ ! -s said ]]
}

@test "a guest that floods, stalls or takes no connections holds up no other, and fills no memory" {
	new_box
	listens flood 127.0.0.1 8001 && listens stall 127.0.0.1 8002 && listens late 127.0.0.1 8003
	listens echo 127.0.0.1 8004
	forward -s box 0:800{1,2,3,4}
	client floods_and_stalls
}

@test "a server may start late, reset a connection or die" {
	new_box
	forward -s box 0:800{1,2,3}
	client is_reset "${ports[0]}" && client is_reset "${ports[0]}"
	[[ $(<said) == 'sbx-forward: nothing in the sandbox listens on port 8001' ]]
	listens die 127.0.0.1 8001 && listens reset 127.0.0.1 8002
	client dies "${ports[0]}"
	client is_reset "${ports[1]}"
	listens cut_short 127.0.0.1 8003
	client is_cut_short "${ports[2]}"
}

@test "it ends with its sandboxes, or by a signal, and frees its ports" {
	new_box
	listens echo 127.0.0.1 8001
	forward -s box 0:8001
	fails address_in_use '0:8001 takes any free port' sbx-forward -s box "${ports[0]}:8001"
	kill "$forwarder"
	expect 143 wait "$forwarder"
	same=${ports[0]} forwarder=''
	listens greet 127.0.0.1 "$same"
	forward -s box "$same"
	[[ ${ports[0]} == "$same" ]] && client greets
	kill "$forwarder" && forwarder=''

	sbx-create -s other >other.json
	forward 0:8001 < <(cat other.json "$scratch/box.json")
	client outlives_the_sandbox "${ports[1]}"
	client is_reset "${ports[0]}"
	sbx-extend -s other --ttl 1ms
	wait "$forwarder"
}

@test "wrong ports and sandboxes are refused" {
	fails usage 'name 1 to 256 ports' sbx-forward -s box
	for text in 0 65536 65536:1 1:0 :1 1: 1:2:3 http 0.0.0.0:80; do
		fails usage "'$text' is not PORT or LOCAL:PORT" sbx-forward -s box "$text"
	done
	fails sandbox_not_found box sbx-forward -s box 0:80
}

@test "a tool reaches an abstract socket, also one whose backlog is full" {
	new_box
	for address in unix:a tcp:8001; do
		expect 1 reach "$address"
		[[ $output == 'connection_refused: '* ]]
	done
	listens late @a
	in_background "$BUILD/tests/connect" box unix:a >first
	first=$pid
	in_background "$BUILD/tests/connect" box unix:a >second
	guest 'sleep 0.1; touch go'
	wait "$first" && wait "$pid"
	[[ $(cat first second) == hellohello ]]
	for address in unix: "unix:$(printf %0108d 0)" tcp: tcp:0 tcp:65536 tcp:1x; do
		expect 1 reach "$address"
		[[ $output == 'usage: '* ]]
	done
	expect 1 reach udp:8001
	[[ $output == 'unsupported: '* ]]
}

@test "no stream leads to a listener of the host" {
	name=sbx-test-$$-$RANDOM
	serve listen.py "@$name" reached
	serve files.py . fetched
	new_box --allow "localhost:$port"
	for address in "tcp:$port" "unix:$name"; do
		expect 1 reach "$address"
		[[ $output == 'connection_refused: '* ]]
	done
	fails permission_denied 'the proxy of --allow' sbx-forward -s box 0:3128
	sbx-delete -s box

	new_box --net open
	fails unsupported "connect to localhost:$port" sbx-forward -s box "0:$port"
	expect 1 reach "tcp:$port"
	[[ $output == 'unsupported: '* ]]
	expect 1 reach "unix:$name"
	[[ $output == 'connection_refused: '* ]]
	listens greet "@$name-guest"
	[[ $(reach "unix:$name-guest") == hello ]]
}

# bats test_tags=slow
@test "a thousand connections are served at once, and those that do not fit wait" {
	ulimit -Sn 4096 || lacking "4096 open files"
	new_box --procs 1200 --memory 2G
	listens echo 127.0.0.1 8001
	forward -s box 0:8001
	client thousand
	ulimit -n 120 && forwarder=''
	forward -s box 0:8001
	client more_than_fit
}
