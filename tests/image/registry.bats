# Images from a registry on loopback, which has TLS and a password.
# bats file_tags=slow
load image

setup() {
	enter_scratch && needs_sandbox && busybox_root root && start_registry && version one
}

# version TEXT [OPTION...]: pushes team/app:1, with this text in /version.
version() {
	echo "$1" >root/version
	make_layout root layout && push layout team/app:1 "${@:2}"
}

version_in() { sbx-exec --new --raw --image "$1" cat /version; }

@test "each reason for a failed pull is named, and the login reaches no guest" {
	fails image_unavailable "no TLS certificate that you trust" sbx-create --image "$registry/team/app:1"
	trust_registry
	fails auth_failed "run 'skopeo login'" sbx-create --image "$registry/team/app:1"
	log_in
	fails image_unavailable "no such name or tag" sbx-create --image "$registry/team/app:2"
	ARCHITECTURE=mips make_layout root other && push other other:1
	fails invalid_image "it is for linux/mips" sbx-create --image "$registry/other:1"
	nothing_is_cached

	expect 1 sbx-exec --new --raw --image "$registry/team/app:1" -c "env; cat /version $REGISTRY_AUTH_FILE"
	[[ $output == *one && $output != *REGISTRY* && $stderr == *'fetching the image'*'No such file'* ]]
	refute grep -rqF -e "$REGISTRY_PASSWORD" -e "$($JQ -r '.auths[].auth' "$REGISTRY_AUTH_FILE")" "$SBX_CACHE_DIR"
}

@test "an image has the registry's digest, works offline, and keeps its tag until it is pruned" {
	log_in
	[[ $(version_in "$registry/team/app:1") == one ]]
	version two --format v2s2 --digestfile digest
	[[ $(version_in "$registry/team/app:1") == one ]]
	eventually eval 'sbx-cache --images --prune "$registry/team/app:1" && nothing_is_cached'
	[[ $(version_in "$registry/team/app:1") == two && $(sbx-cache --images --jq .sbx_image.digest) == "$(<digest)" ]]

	kill "$registry_pid" && { wait "$registry_pid" || true; }
	[[ $(version_in "$registry/team/app:1") == two && $(version_in "docker://$registry/team/app@$(<digest)") == two ]]
	fails image_unavailable "cannot be reached" sbx-create --image "$registry/team/app:2"
}

@test "a registry's index gives this machine's image, also with zstd layers" {
	log_in
	for platform in mips "$ARCHITECTURE"; do
		echo "$platform" >root/version && tar -C root -cf layer.tar . && zstd -qf layer.tar
		manifests+=("$(ARCHITECTURE=$platform add_manifest many {} layer.tar.zst | add_blob many "$OCI.manifest.v1+json" \
			"\"platform\": {\"os\": \"linux\", \"architecture\": \"$platform\"}")")
		write_index many "$(index_of "${manifests[@]}" | add_blob many "$OCI.index.v1+json")"
		push many "many:$platform" --all --digestfile digest
	done
	fails invalid_image "no version for this machine's architecture" sbx-create --image "$registry/many:mips"
	[[ $(version_in "$registry/many:any@$(<digest)") == "$ARCHITECTURE" ]]
}

@test "a registry that serves a changed blob is caught" {
	log_in
	blob=$(find "$scratch/registry/data" -name data -type f -size +100k)
	printf changed | dd of="$blob" bs=1 seek=5000 conv=notrunc status=none
	expect 125 sbx-create --image "$registry/team/app:1"
	[[ ${stderr,,} == *digest* ]]
	nothing_is_cached
}

@test "Debian unpacks as it does in umoci, and runs" {
	[[ ! ${SBX_TEST_SANITIZED-} ]] || skip "the image lacks the libraries of a sanitized init"
	needs_program umoci
	debian_layout debian
	[[ $(sbx-exec --new --raw --image oci:debian -c 'echo 6 7 | awk "{ print \$1 * \$2 }"') == 42 ]]
	umoci raw unpack --rootless --image debian theirs 2>/dev/null
	ours=$(echo "$SBX_CACHE_DIR"/image-v1/*/root)
	diff -r --no-dereference --exclude=dev "$ours" theirs
	for root in "$ours" theirs; do
		find "$root" -mindepth 1 -name dev -prune -o -printf '%P %y %n %T@\n' | sort >"${root##*/}.list"
	done
	diff root.list theirs.list
	[[ $(find theirs -perm /6000) && ! $(find "$ours" -perm /6000 -o -type b,c,p) ]]
}
