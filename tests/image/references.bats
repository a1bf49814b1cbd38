# The ways to name a local image, and the cache.
load image

setup() {
	enter_scratch && needs_sandbox && busybox_root root && version one || return
	# This stands in for skopeo, so that a name can reach no registry.
	mkdir double && printf '#!/bin/sh\necho "$@" >>%q/calls\n. %q/then\n' "$PWD" "$PWD" >double/skopeo
	chmod +x double/skopeo && echo 'exit 1' >'then'
	REAL_PATH=$PATH PATH=$PWD/double:$PATH
}

# version TEXT: makes "layout" anew, with this text in /version.
version() {
	echo "$1" >root/version
	tar -C root -cf "$1.tar" . && layout_of layout {} "$1.tar"
}

version_in() { sbx-exec --new --raw --image "$1" cat /version; }

# manifest LAYER FIELDS: adds an image to "layout", and prints its descriptor.
manifest() { add_manifest layout {} "$1" | add_blob layout "$OCI.manifest.v1+json" "$2"; }

platform() { printf '"platform": {"os": "%s", "architecture": "%s", "variant": "%s"}' "$1" "$2" "${3-}"; }

@test "a layout is unpacked once, and again when it changes" {
	expect 0 version_in oci:layout
	[[ $output == one && $stderr == *'unpacking the image oci:layout'* ]]
	mv layout/blobs away
	expect 0 version_in oci:layout
	[[ $output == one && ! $stderr ]]
	version two
	[[ $(version_in oci:layout) == two && ! -e calls ]]
	[[ $(find "$SBX_CACHE_DIR/image-v1" -mindepth 2 -maxdepth 2 -printf '%f\n' | sort -u | xargs) == 'info.json root' ]]
}

@test "a tag chooses among a layout's images" {
	version two
	write_index layout "$(manifest one.tar "$(tagged 1)")" "$(manifest two.tar "$(tagged example.org/a:2)")"
	[[ $(version_in oci:layout:1) == one && $(version_in oci:layout:example.org/a:2) == two ]]
	fails image_unavailable "one of the tags: 1 example.org/a:2" sbx-create --image oci:layout
	fails image_unavailable "its tags are: 1 example.org/a:2" sbx-create --image oci:layout:3
}

# bats test_tags=slow
@test "this machine's platform is chosen, and any other is refused by name" {
	version two
	others=("$(manifest one.tar "$(platform linux mips)")" "$(manifest one.tar "$(platform windows "$ARCHITECTURE")")")
	write_index layout "$(index_of "${others[@]}" "$(manifest one.tar "$(platform linux "$ARCHITECTURE" v9)")" \
		"$(manifest two.tar "$(platform linux "$ARCHITECTURE")")" | add_blob layout "$OCI.index.v1+json")"
	[[ $(version_in oci:layout) == two ]]
	write_index layout "${others[@]}"
	fails invalid_image "it is for linux/mips, windows/$ARCHITECTURE" sbx-create --image oci:layout
	ARCHITECTURE=mips version one
	fails invalid_image "it is for linux/mips, and this machine's architecture is linux/$ARCHITECTURE" \
		sbx-create --image oci:layout
}

# bats test_tags=slow
@test "both kinds of archive work, and a change to one is noticed" {
	PATH=$REAL_PATH && needs_program skopeo
	skopeo copy -q oci:layout oci-archive:oci.tar && skopeo copy -q oci:layout 'docker-archive:-$(a b).tar:a:1'
	[[ $(version_in oci-archive:oci.tar) == one && $(version_in 'docker-archive:-$(a b).tar') == one ]]
	version two && skopeo copy -q oci:layout oci-archive:oci.tar
	[[ $(version_in oci-archive:oci.tar) == two ]]
	fails invalid_image "skopeo failed" sbx-create --image docker-archive:one.tar
	[[ ! $(find "$SBX_CACHE_DIR" "$TMPDIR" -name '*.build' -o -name fetched -o -name 'oci*') ]]
}

@test "what looks like a path is never fetched" {
	touch file
	for path in ./nope /nope ../nope root/nope nope/ nope/../a nope/B Nope 'no pe' -nope; do
		fails file_not_found "cannot use --image" sbx-create --image="$path"
	done
	fails invalid_path "unpacked root" sbx-create --image file
	fails file_not_found "nope/index.json" sbx-create --image oci:nope
	fails file_not_found "nope.tar" sbx-create --image docker-archive:nope.tar
	fails usage "not a name" sbx-create --image 'docker://a b'
	fails usage "skopeo login" sbx-create --image docker://me:hunter2@localhost/a
	[[ $output$stderr != *hunter2* ]]
	mv root python:3
	[[ $(version_in python:3) == one && ! -e calls ]]
}

@test "any other name goes to skopeo, and a digest overrules a tag" {
	digest=sha256:$(printf %064d 0)
	for name in alpine python:3.12-slim root:RC1 docker://a.example/b/c_d "localhost:5000/x:1@$digest"; do
		fails image_unavailable "cannot use the image '$name'" sbx-create --image "$name"
	done
	[[ $(grep -o 'docker://[^ ]*' calls | cut -c 10- | xargs) == "alpine python:3.12-slim root:RC1 a.example/b/c_d localhost:5000/x@$digest" ]]
	fails unsupported "install the package skopeo" env PATH="$BUILD/bin" sbx-create --image localhost/a
}

@test "a batch does not try a failed image again for each record" {
	expect 125 sbx-exec --new -i -j 4 --image localhost/a -- true <<<'{} {} {} {} {} {} {} {}'
	[[ $(wc -l <calls) == 1 ]]
}

@test "one of many processes and threads unpacks, and the others wait" {
	for run in 1 2 3; do
		in_background sbx-exec --new -i -j 3 --image oci:layout cat /version <<<'{} {} {}' >"out$run" 2>>said
	done
	wait "${started[@]}"
	[[ $(cat out? | $JQ -j .result.stdout | uniq -c | xargs) == '9 one' && $(grep -c unpacking said) == 1 ]]
}

@test "a signal to the tool or its helper leaves no skopeo and no half image" {
	for victim in INT:tool KILL:tool KILL:helper; do
		mark=$(marker)
		echo "echo half >\$2/blob; echo \$PPID >$PWD/helper; exec sleep $mark" >'then'
		in_background sbx-create --image localhost/a >out
		echo "$pid" >tool
		eventually is_sleeping "$mark"
		kill "-${victim%:*}" "$(<"${victim#*:}")"
		refute wait "$pid"
		[[ $victim != INT:* ]] || nothing_is_cached
		eventually refute is_sleeping "$mark"
		eventually nothing_is_cached
	done
	grep -q 'sbx-image was killed' out
}

@test "sbx-cache --images lists and prunes images, but not one in use" {
	first=$(digest_of layout)
	sbx-create -s box --image oci:layout && version_in oci:layout:latest
	make_layout root other '{"Env": ["A=b", "malformed"], "WorkingDir": "app/"}' && version_in oci:other
	expect 0 sbx-cache --images "$first"
	holds '.sbx_image | .in_use and .size > 1e5 and (.names | sort) == ["oci:layout", "oci:layout:latest"]'
	expect 0 sbx-cache --images oci:other
	holds '.sbx_image | .in_use == false and .env == ["A=b"] and .workdir == "/app"'
	[[ ! $(sbx-cache) && ! $(sbx-cache --prune) && ! $(sbx-cache --images --prune --unused-for 1h) ]]

	mkdir -p "$SBX_CACHE_DIR/image-v1/pull.left-by-a-crash.build/root"
	expect 0 sbx-cache --images --prune
	all_hold --arg first "$first" 'map(.sbx_image | .removed == (.digest != $first)) == [true, true]'
	[[ $(guest 'cat /version') == one ]]
	sbx-delete -s box
	eventually eval 'sbx-cache --images --prune && nothing_is_cached'
}

@test "the tools load neither libarchive nor libcurl to use a cached image" {
	version_in oci:layout
	LD_DEBUG=files LD_DEBUG_OUTPUT=$PWD/loaded version_in oci:layout
	grep -q libjq loaded.*
	refute grep -E 'libarchive|libcurl' loaded.*
}
