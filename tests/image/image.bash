# Makes container images, and a registry on loopback.  No test reaches any other registry.
# shellcheck disable=SC2034 # The suites read these variables.
# shellcheck disable=SC2154 # common.bash sets scratch.
# shellcheck source=tests/helpers/common.bash
source "${BASH_SOURCE[0]%/*}/../helpers/common.bash"

case $HOSTTYPE in
x86_64) ARCHITECTURE=amd64 ;;
aarch64) ARCHITECTURE=arm64 ;;
*) ARCHITECTURE=$HOSTTYPE ;;
esac
OCI=application/vnd.oci.image

needs_program() {
	local name
	for name; do
		hash "$name" 2>/dev/null || lacking "$name"
	done
}

# add_blob LAYOUT TYPE [FIELDS]: stores stdin, and prints its descriptor with these further fields.
add_blob() {
	local sum new=$1/new.$BASHPID
	mkdir -p "$1/blobs/sha256"
	sum=$(tee "$new" | sha256sum) && sum=${sum%% *}
	printf '{"mediaType": "%s", "digest": "sha256:%s", "size": %s%s}' "$2" "$sum" "$(wc -c <"$new")" "${3:+, $3}"
	mv "$new" "$1/blobs/sha256/$sum"
}

# add_manifest LAYOUT SETTINGS LAYER...: stores an image of these tar files, and prints its manifest.
# SETTINGS is the "config" of the image's configuration, such as {"Env": ["A=b"], "WorkingDir": "/app"}.
add_manifest() {
	local layers='' sums='' file suffix unpack sum config
	for file in "${@:3}"; do
		case $file in
		*gz) suffix=+gzip unpack=(gzip -dc) ;;
		*zst) suffix=+zstd unpack=(zstd -dc) ;;
		*) suffix='' unpack=(cat) ;;
		esac
		layers+=${layers:+,}$(add_blob "$1" "$OCI.layer.v1.tar$suffix" <"$file")
		sum=$("${unpack[@]}" <"$file" | sha256sum)
		sums+=${sums:+,}\"sha256:${sum%% *}\"
	done
	config=$(printf '{"os": "linux", "architecture": "%s", "config": %s, "rootfs": {"type": "layers", "diff_ids": [%s]}}' \
		"$ARCHITECTURE" "$2" "$sums" | add_blob "$1" "$OCI.config.v1+json")
	printf '{"schemaVersion": 2, "mediaType": "%s", "config": %s, "layers": [%s]}' "$OCI.manifest.v1+json" "$config" "$layers"
}

# index_of DESCRIPTOR...: prints an index.
index_of() {
	local IFS=,
	printf '{"schemaVersion": 2, "mediaType": "%s", "manifests": [%s]}' "$OCI.index.v1+json" "$*"
}

# tagged TAG: prints the field that tags a descriptor.
tagged() {
	printf '"annotations": {"org.opencontainers.image.ref.name": "%s"}' "$1"
}

# write_index LAYOUT DESCRIPTOR...: finishes a layout.
write_index() {
	echo '{"imageLayoutVersion": "1.0.0"}' >"$1/oci-layout"
	index_of "${@:2}" >"$1/index.json"
}

# layout_of LAYOUT SETTINGS LAYER...: makes a layout whose one image has these tar files and the tag "latest".
layout_of() {
	write_index "$1" "$(add_manifest "$@" | add_blob "$1" "$OCI.manifest.v1+json" "$(tagged latest)")"
}

# make_layout FOLDER LAYOUT [SETTINGS]: does the same with a folder as the only layer.
make_layout() {
	tar -C "$1" -cf "$scratch/layer.tar" .
	layout_of "$2" "${3:-{\}}" "$scratch/layer.tar"
}

# digest_of LAYOUT: prints the digest of the layout's first image.
digest_of() {
	$JQ -r '.manifests[0].digest' "$1/index.json"
}

# busybox_root FOLDER: makes a small root file system in the style of Alpine's.
busybox_root() {
	local name
	[[ -x /bin/busybox && $(ldd /bin/busybox 2>&1) == *'not a dynamic'* ]] || lacking busybox-static
	install -D /bin/busybox "$1/bin/busybox"
	for name in sh cat ls env; do
		ln -s /bin/busybox "$1/bin/$name"
	done
	# Under the sanitizers, the init needs its libraries.
	for name in $(ldd "$BUILD/libexec/sbx/sbx-init" 2>&1 | grep -o '/[^ :]*\.so[^ ]*'); do
		install -D "$name" "$1$name"
	done
}

# debian_layout LAYOUT: makes a layout of this system's release of Debian, with apt and little else.
# Its one layer is built once, which takes root, and is kept for later runs.
debian_layout() {
	local layer=$BUILD/tests/debian.tar
	if [[ ! -e $layer ]]; then
		needs_program mmdebstrap
		((EUID == 0)) || skip "only root can build the Debian image"
		mkdir -p "$BUILD/tests"
		# mmdebstrap hands its next free descriptor to dash, which knows only those below ten.
		# shellcheck disable=SC2016 # The inner shell expands these.
		TMPDIR=/tmp flock --close "$layer.lock" unshare --mount bash -c '[[ -e $1 ]] ||
			{ mmdebstrap --quiet --mode=root --variant=minbase --format=tar "$2" "$1.new" && mv "$1.new" "$1"; }' \
			- "$layer" "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" </dev/null 3>&- 4>&-
	fi
	layout_of "$1" '{"Env": ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"]}' "$layer"
}

REGISTRY_USER=reader REGISTRY_PASSWORD=password-of-the-registry

# Starts a registry with TLS and a password.  Sets registry to its HOST:PORT, registry_pid, and certificate.
start_registry() {
	local home=$scratch/registry
	needs_program skopeo docker-registry htpasswd openssl
	mkdir "$home"
	certificate=$home/ca.crt
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=registry \
		-addext subjectAltName=IP:127.0.0.1 -keyout "$scratch/registry.key" -out "$certificate" 2>/dev/null
	htpasswd -Bbc "$home/passwords" "$REGISTRY_USER" "$REGISTRY_PASSWORD" 2>/dev/null
	cat >"$home/config.yml" <<-END
		version: 0.1
		storage: {filesystem: {rootdirectory: "$home/data"}}
		auth: {htpasswd: {realm: test, path: "$home/passwords"}}
		http: {addr: "127.0.0.1:0", tls: {certificate: "$certificate", key: "$scratch/registry.key"}}
	END
	in_background docker-registry serve "$home/config.yml" >"$home/log" 2>&1
	registry_pid=$pid
	eventually grep -q 'listening on' "$home/log"
	registry=$(grep -o 'listening on [0-9.:]*' "$home/log") && registry=${registry##* }
	export REGISTRY_AUTH_FILE=$HOME/auth.json
}

# Makes skopeo trust the registry's certificate, for the user whose home is $HOME.
trust_registry() {
	install -D -m 644 "$certificate" "$HOME/.config/containers/certs.d/$registry/ca.crt"
}

# Trusts the registry and logs in, as a user would.  The login goes to $REGISTRY_AUTH_FILE.
log_in() {
	trust_registry
	skopeo login --username "$REGISTRY_USER" --password-stdin "$registry" <<<"$REGISTRY_PASSWORD" >/dev/null
}

# Sends the names that have no host, such as alpine:3, to the registry.  Push that one as library/alpine:3.
stand_in_for_docker_hub() {
	mkdir -p "$HOME/.config/containers"
	printf '[[registry]]\nprefix = "docker.io"\nlocation = "%s"\n' "$registry" >"$HOME/.config/containers/registries.conf"
}

# push LAYOUT NAME:TAG [OPTION...]: copies a layout's image to the registry.  It needs no login.
push() {
	skopeo copy --quiet --dest-cert-dir "${certificate%/*}" --dest-creds "$REGISTRY_USER:$REGISTRY_PASSWORD" \
		"${@:3}" "oci:$1" "docker://$registry/$2"
}

nothing_is_cached() {
	[[ ! $(find "$SBX_CACHE_DIR/image-v1" -mindepth 1 ! -name lock) ]]
}
