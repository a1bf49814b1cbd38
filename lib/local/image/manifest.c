/* Reads the documents of the OCI image specification, and Docker's, which have the same fields. */
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/os.h"
#include "local/image/pull.h"

#define LAYER_LIMIT 1000
#define INDEX_DEPTH_LIMIT 8

/* Images name architectures as Go does. */
#if defined __x86_64__
#define ARCHITECTURE "amd64"
#elif defined __aarch64__
#define ARCHITECTURE "arm64"
#elif defined __i386__
#define ARCHITECTURE "386"
#elif defined __arm__
#define ARCHITECTURE "arm"
#elif defined __powerpc64__ && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define ARCHITECTURE "ppc64le"
#elif defined __riscv
#define ARCHITECTURE "riscv64"
#elif defined __s390x__
#define ARCHITECTURE "s390x"
#elif defined __loongarch64
#define ARCHITECTURE "loong64"
#else
#define ARCHITECTURE "unknown"
#endif

static bool
is_our_platform(jv platform)
{
	return strcmp(json_string(platform, "os"), "linux") == 0 &&
	    strcmp(json_string(platform, "architecture"), ARCHITECTURE) == 0;
}

static void
add_platform(struct buf *list, jv platform)
{
	buf_format(list, "%s%.20s/%.20s", list->len ? ", " : "", json_string(platform, "os"),
	    json_string(platform, "architecture"));
}

static int
wrong_platform(const struct buf *list, struct error *err)
{
	return fail(err, "invalid_image",
	    "it is for %.400s, and this machine's architecture is linux/" ARCHITECTURE,
	    list->len ? list->data : "no platform");
}

/* The lowest variant, such as amd64 rather than amd64/v3, runs on every such machine. */
static int
choose_platform(jv descriptors, jv *chosen, struct error *err)
{
	BUF_AUTO struct buf others = { 0 };
	const char *lowest = NULL;

	JSON_EACH (each, descriptors) {
		jv platform = json_at(each.value, "platform");
		const char *variant = json_string(platform, "variant");

		if (json_has(platform, "") && !is_our_platform(platform)) {
			add_platform(&others, platform);
		} else if (!lowest || strcmp(variant, lowest) < 0) {
			lowest = variant;
			json_replace(chosen, jv_copy(each.value));
		}
	}
	return lowest ? 0 : wrong_platform(&others, err);
}

static const char *
tag_of(jv descriptor)
{
	return json_string(
	    json_key(json_at(descriptor, "annotations"), "org.opencontainers.image.ref.name"), "");
}

/* Without a tag, the layout must hold just one, though that may be for several platforms. */
static int
choose_tag(jv descriptors, const char *wanted, jv *chosen, struct error *err)
{
	const char *tag = wanted ? wanted : tag_of(json_item(descriptors, 0));
	BUF_AUTO struct buf tags = { 0 };

	JSON_EACH (each, descriptors) {
		if (strcmp(tag_of(each.value), tag) == 0)
			json_push(chosen, jv_copy(each.value));
		if (*tag_of(each.value))
			buf_format(&tags, " %s", tag_of(each.value));
	}
	if (!json_length(*chosen))
		return fail(err, "image_unavailable",
		    "the layout has no such image; its tags are:%.600s",
		    tags.len ? tags.data : " none");
	if (!wanted && json_length(*chosen) < json_length(descriptors))
		return fail(err, "image_unavailable",
		    "the layout has several images; add ':' and one of the tags:%.600s",
		    buf_string(&tags));
	return 0;
}

static int
take_settings(jv settings, jv *about, struct error *err)
{
	jv env = json_at(settings, "Env"), workdir = json_at(settings, "WorkingDir");
	JSON_AUTO jv pairs = jv_array();

	if ((json_has(env, "") && !json_is(env, JSON_ARRAY)) ||
	    (json_has(workdir, "") && !json_is(workdir, JSON_NAME)))
		return fail(err, "invalid_image", "its Env or WorkingDir is malformed");
	JSON_EACH (each, env)
		if (json_is(each.value, JSON_NAME) &&
		    fnmatch("[!=]*=*", json_string(each.value, ""), 0) == 0)
			json_push(&pairs, jv_copy(each.value));
	if (json_length(pairs))
		json_set(about, "env", json_take(&pairs));
	if (json_length(workdir)) {
		AUTO_FREE char *clean = root_clean_path(json_string(workdir, ""));
		AUTO_FREE char *absolute = xformat("/%s", clean);

		json_set(about, "workdir", json_text(absolute));
	}

	/* Every sandbox loads these, and json_load() takes no more than 1 MiB. */
	BUF_AUTO struct buf text = { 0 };

	json_dump(&text, *about);
	return text.len > 128 << 10 ? fail(err, "too_large", "its Env passes the limit of 128 KiB")
	                            : 0;
}

static int
check_layers(jv layers, struct error *err)
{
	if (json_length(layers) > LAYER_LIMIT)
		return fail(err, "too_large", "it passes the limit of %d layers", LAYER_LIMIT);
	JSON_EACH (layer, layers) {
		const char *type = json_string(layer.value, "mediaType");

		if (fnmatch("application/vnd.*.image.*.tar*", type, 0) != 0 ||
		    strstr(type, "+encrypted"))
			return fail(
			    err, "invalid_image", "it has a layer of the type '%.200s'", type);
	}
	return 0;
}

static int
take_manifest(jv document, struct manifest *manifest, struct error *err)
{
	JSON_AUTO jv config = jv_null();
	BUF_AUTO struct buf platform = { 0 };

	if (json_number(document, "schemaVersion") != 2 || !json_has(document, "config"))
		return fail(err, "invalid_image", "its manifest is not of schema version 2");
	if (json_has(document, "layers") && !json_is(json_at(document, "layers"), JSON_ARRAY))
		return fail(err, "invalid_image", "its list of layers is malformed");
	json_replace(&manifest->layers, jv_copy(json_at(document, "layers")));
	if (check_layers(manifest->layers, err) < 0 ||
	    blob_read_json(manifest->blobs, json_at(document, "config"), &config, err) < 0)
		return -1;
	if (!is_our_platform(config)) {
		add_platform(&platform, config);
		return wrong_platform(&platform, err);
	}
	return take_settings(json_at(config, "config"), &manifest->about, err);
}

int
manifest_of_layout(const struct reference *reference, struct manifest *manifest, struct error *err)
{
	FD_AUTO int layout = open(reference->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	JSON_AUTO jv document = jv_null(), descriptors = jv_array(), chosen = jv_null();

	if (blob_read_index(layout, "index.json", &document, manifest->key, err) < 0 ||
	    choose_tag(json_at(document, "manifests"), reference->tag, &descriptors, err) < 0)
		return -1;
	if ((manifest->blobs = openat(layout, "blobs/sha256", O_PATH | O_CLOEXEC)) < 0)
		return fail(err, "invalid_image", "cannot open its blobs/sha256: %m");
	for (int depth = 0; depth < INDEX_DEPTH_LIMIT; depth++) {
		if (choose_platform(descriptors, &chosen, err) < 0 ||
		    blob_read_json(manifest->blobs, chosen, &document, err) < 0)
			return -1;
		snprintf(manifest->key, sizeof manifest->key, "%s",
		    digest_key(json_string(chosen, "digest")));
		if (!json_has(document, "manifests"))
			return take_manifest(document, manifest, err);
		json_replace(&descriptors, jv_copy(json_at(document, "manifests")));
	}
	return fail(err, "invalid_image", "its indexes nest too deeply");
}

int
manifest_of_copy(struct manifest *manifest, struct error *err)
{
	JSON_AUTO jv document = jv_null();

	if (blob_read_index(manifest->blobs, "manifest.json", &document, manifest->key, err) < 0)
		return -1;
	return take_manifest(document, manifest, err);
}

void
manifest_release(struct manifest *manifest)
{
	fd_close(&manifest->blobs);
	json_release(&manifest->layers);
	json_release(&manifest->about);
}
