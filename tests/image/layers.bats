# What a layer may and may not do.
load image
load ../helpers/property

setup() { enter_scratch && needs_sandbox; }

# layers NAME ENTRY... [+ NAME ENTRY...]...: see layers.py.
layers() { python3 -I -S -B "$BATS_TEST_DIRNAME/layers.py" "$@"; }

# unpack LAYER...: makes an image of them, has it unpacked, and sets root.
unpack() {
	layout_of layout {} "$@"
	sbx-create --image oci:layout | sbx-delete >/dev/null
	root=$SBX_CACHE_DIR/image-v1/$(digest_of layout | cut -d : -f 2)/root
}

listing() { find "$root" -mindepth 1 -printf "%P${1-}\n" | LC_ALL=C sort | paste -sd ' '; }

# refused CODE TEXT LAYER...
refused() {
	layout_of layout {} "${@:3}"
	fails "$1" "$2" sbx-create --image oci:layout && nothing_is_cached
}

@test "a whiteout hides only what lower layers have, wherever it stands in its own" {
	layers 1 gone=1 kept=1 dir/old=1 opaque/old=1 opaque/deep/old=1 both=1 + \
		2 .wh.gone= dir/new=2 .wh.dir= opaque/deep/new=2 opaque/empty/ opaque/.wh..wh..opq= opaque/late=2 \
		both=2 .wh.both= missing/.wh.x= .wh..wh.plnk/ .wh..wh.plnk/1=x
	unpack 1 2
	[[ $(listing) == 'both dir dir/new kept opaque opaque/deep opaque/deep/new opaque/empty opaque/late' ]]
	[[ $(<"$root/both") == 2 ]]
}

@test "an entry replaces one of any other type, and does not write through a link" {
	layers 1 dir/a=1 file=1 real/ 'link->real' first=1 'second=>first' 'pointer->first' + \
		2 dir=2 file/ link/ link/a=2 second=2 pointer=2 'first=>first'
	unpack 1 2
	[[ $(listing :%y) == 'dir:f file:d first:f link/a:f link:d pointer:f real:d second:f' && $(<"$root/first") == 1 ]]
}

@test "links and dots lead to the new root, and never to the host" {
	mkdir -m 777 out && echo mine >out/file && chmod 666 out/file && chmod 755 "$scratch"
	layers 1 "abs->$PWD/out" 'up->../../..' 'lib->usr/lib' abs/new=1 up/a=1 ../../b=1 /c=1 lib/d=1 'e=>../lib/d' + \
		2 abs/.wh.file= abs/file=2 + 3 "abs->$PWD/out" 'stolen=>abs/file' + 4 'd/' 'd/.wh...='
	unpack 1 2
	[[ $(cat "$root"/{a,b,c,usr/lib/d} "$root$PWD"/out/{new,file}) == 111112 && $root/e -ef $root/usr/lib/d ]]
	sbx-cache --images --prune
	refused invalid_image "cannot unpack 'stolen'" 3
	refused invalid_image "cannot unpack 'd/.wh...'" 4
	[[ $(ls out) == file && $(stat -c %h out/file) == 1 && $(<out/file) == mine ]]
}

@test "devices, set-id bits and owners are dropped, the owner gets access, and times stay" {
	layers 1 null=old + 2 'null|c' 'fifo|p' 'alias=>null' su=x@6755 shadow=x@0 run=x@011 closed/@0 closed/a=x tmp/@1777 \
		'link->su' $'caf\xc3\xa9=x' $'raw\xff=x' 'hole#1000000'
	(umask 077 && unpack 1 2) && unpack 1 2
	[[ $(listing :%m) == $'caf\xc3\xa9:644 closed/a:644 closed:700 hole:644 link:777 raw\xff:644 run:711 shadow:600 su:755 tmp:1777' ]]
	[[ $(find "$root" -mindepth 1 -printf '%T@\n' | sort -u) == 1000000000.0000000000 ]]
	[[ $(find "$root" -printf '%U\n' | sort -u) == $((EUID ? EUID : 65533)) ]]
	[[ $(stat -c %s "$root/hole") == 1000000 && $(stat -c %a "$SBX_CACHE_DIR/image-v1") == 700 ]]
}

@test "a layer may be plain, gzip or zstd, empty, or lack its padding" {
	layers 1 a=1 + 2 b=2 + 3 c=3 + 4 d=4 + none
	gzip 2 && zstd -q 3 && head -c 513 4 >short && : >empty
	unpack 1 2.gz 3.zst short none empty
	[[ $(cat "$root"/*) == 1234 ]]
}

# bats test_tags=slow
@test "a malformed layer is refused, and leaves nothing" {
	layers 1 a=12345 + 2 'a->b' 'b->a' a/c=1 + 3 a=1 a/b=1 + 4 .=1
	head -c 514 1 >short && gzip -c 1 | gzip >twice && seq 1000 >text
	refused invalid_image "ends inside 'a'" short
	refused invalid_image "compressed more than once" twice
	refused invalid_image "a layer is malformed" text
	refused invalid_image "Too many levels of symbolic links" 2
	refused invalid_image "Not a directory" 3
	refused invalid_image "Is a directory" 4
}

@test "a blob must have its size and digest, even past the end of its archive" {
	layers 1 a=1
	layout_of layout {} 1
	blob=layout/blobs/sha256/$(sha256sum 1 | cut -c -64)
	for offset in 10000 512 100; do
		printf x | dd of="$blob" bs=1 seek=$offset conv=notrunc status=none
		fails invalid_image "does not match its digest" sbx-create --image oci:layout
	done
	echo >>"$blob"
	fails invalid_image "has 10241 bytes instead of 10240" sbx-create --image oci:layout
	rm "$blob" && mkfifo "$blob"
	fails invalid_image "not a regular file" sbx-create --image oci:layout
	sed -i 's/"sha256:[^"]*"/"sha256:..\/..\/index.json"/' layout/index.json
	fails invalid_image "not a SHA-256 digest" sbx-create --image oci:layout
	nothing_is_cached
}

@test "holes count towards the limit on size, in all layers together" {
	layers 1 "a#$((33 << 30))" + 2 "a#$((1 << 62))"
	refused too_large "limit of 64 GiB" 1 1
	refused too_large "limit of 64 GiB" 2
}

# bats test_tags=slow
@test "an endless header is refused" {
	PYTHONPATH=$BATS_TEST_DIRNAME python3 -S -B - >endless <<-'END'
		import sys, layers
		info, _ = layers.member("a#1")
		info.size = 1 << 30
		sys.stdout.buffer.write(info.tobuf() + b"100000000\n" + b"0\n" * 1500000)
	END
	refused too_large "a tar header passes the limit" endless
}

# bats test_tags=slow
@test "a small layer with over a million entries is refused" {
	layers 1 .wh.x/y=
	python3 -c 'import sys; sys.stdout.buffer.write(open("1", "rb").read(512) * 1000)' | zstd -q >part
	yes part | head -n 1001 | xargs cat >bomb
	refused too_large "limit of 1000000 files" bomb
}

@test "a file that cannot be written leaves nothing" {
	layers 1 a=1 'b#2000000' && layout_of layout {} 1
	fails too_large "cannot write 'b' in SBX_CACHE_DIR" prlimit --fsize=1000000 sbx-create --image oci:layout
	nothing_is_cached
}

# bats test_tags=slow
@test "a terminal shows progress, and an interrupt stops a long layer" {
	layers 1 a=1
	head -c 1024 1 >pair && yes pair | head -n 1000 | xargs cat | zstd -q >part
	yes part | head -n 999 | xargs cat >long && layout_of layout {} long
	in_background script -qfec 'echo $$ >tool; exec sbx-create --image oci:layout' screen >/dev/null
	eventually grep -qs 'unpacking layer 1 of 1: 0 of 0 MiB' screen
	kill -INT "$(<tool)"
	refute wait "$pid"
	nothing_is_cached
}

@test "random layers unpack as they do in umoci" {
	needs_program umoci
	ARCHITECTURE=$ARCHITECTURE property
}

# bats test_tags=slow
@test "no layer reaches outside its root" {
	ARCHITECTURE=$ARCHITECTURE property
}
