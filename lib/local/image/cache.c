/*
 * An image is an entry of local/cache.h.  Its key is the digest of its manifest, and its files are
 * in root/.  Beside the entries, each KEY.name holds a reference and the digest that it led to.
 */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/os.h"
#include "base/text.h"
#include "config/paths.h"
#include "local/cache.h"
#include "local/image/image.h"
#include "local/image/reference.h"
#include "sandbox/client.h"

int
image_open(const char *digest, struct image *image, struct error *err)
{
	int found =
	    cache_open(CACHE_IMAGES, digest_key(digest), &image->entry, &image->directory, err);

	if (found <= 0)
		return found;

	JSON_AUTO jv info = json_load(image->directory, "info.json");

	image->root = xformat("%s/root", image->entry);
	json_replace(&image->about,
	    json_object("digest", json_text(digest), "env", jv_copy(json_at(info, "env")),
	        "workdir", jv_copy(json_at(info, "workdir"))));
	return 1;
}

void
image_release(struct image *image)
{
	fd_close(&image->directory);
	free(image->root);
	free(image->entry);
	json_release(&image->about);
	image->root = image->entry = NULL;
}

struct wanted {
	const struct reference *reference;
	const char *name_file;
	int folder;
	struct image *image;
};

static int
open_wanted(void *context, struct error *err)
{
	const struct wanted *wanted = context;
	JSON_AUTO jv name = json_load(wanted->folder, wanted->name_file);
	const char *digest =
	    json_has(name, "digest") ? json_string(name, "digest") : wanted->reference->digest;

	return digest ? image_open(digest, wanted->image, err) : 0;
}

/* A name file that is half written does not parse, and so counts as missing. */
static int
remember_name(const struct wanted *wanted, const char *digest, struct error *err)
{
	JSON_AUTO jv name =
	    json_object("name", json_text(wanted->reference->given), "digest", json_text(digest));
	BUF_AUTO struct buf text = { 0 };

	json_dump(&text, name);
	if (write_file(wanted->folder, wanted->name_file, O_CREAT | O_TRUNC, text.data) < 0)
		return fail_errno(err, "cannot write in SBX_CACHE_DIR");
	return 0;
}

static int
await_image(int helper, const struct wanted *wanted, struct error *err)
{
	WIRE_AUTO struct wire_message reply = { 0 };
	BUF_AUTO struct buf text = { 0 };

	if (wire_receive(helper, &reply, &text) <= 0)
		return fail(err, "io_error", "our helper sbx-image was killed");
	if (reply.header.kind == WIRE_ERROR)
		return wire_error(&reply.header, buf_string(&text), err);
	if (image_open(buf_string(&text), wanted->image, err) <= 0)
		return fail(err, "io_error", "the image has vanished");
	return remember_name(wanted, buf_string(&text), err);
}

static int
pull(void *context, struct error *err)
{
	const struct wanted *wanted = context;
	const char *argv[] = { "sbx-image", wanted->reference->given, say_name, NULL };
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return error_cannot_start(err, argv[0]);

	FD_AUTO int ours = pair[0];
	pid_t helper = spawn_helper(argv, &pair[1], 1, true, err);

	close(pair[1]);
	if (helper < 0)
		return -1;
	interrupt_pass_to(helper);

	int status = await_image(ours, wanted, err);

	shutdown(ours, SHUT_RDWR);
	while (waitpid(helper, NULL, 0) < 0 && errno == EINTR)
		;
	interrupt_pass_to(0);
	if (status < 0)
		cache_sweep(CACHE_IMAGES);
	return status;
}

int
image_obtain(const char *text, struct image *image, struct error *err)
{
	REFERENCE_AUTO struct reference reference = { 0 };
	char key[DIGEST_KEY_SIZE];

	if (reference_parse(text, &reference, err) < 0 || reference_key(&reference, key, err) < 0)
		return -1;

	AUTO_FREE char *name_file = xformat("%s.name", key);
	struct wanted wanted = { &reference, name_file, cache_folder(CACHE_IMAGES, NULL, err),
		image };

	if (wanted.folder < 0)
		return -1;
	return cache_obtain(
	    CACHE_IMAGES, key, &(struct cache_maker){ open_wanted, pull, &wanted }, err);
}

/* Maps each name file that leads to this digest to its reference. */
static jv
names_of(const char *digest)
{
	struct error ignored;
	int folder = cache_folder(CACHE_IMAGES, NULL, &ignored);
	JSON_AUTO jv files = jv_array();
	jv names = jv_object();

	directory_names(folder, &files);
	JSON_EACH (each, files) {
		const char *file = json_string(each.value, "");
		JSON_AUTO jv name =
		    fnmatch("*.name", file, 0) == 0 ? json_load(folder, file) : jv_null();

		if (strcmp(json_string(name, "digest"), digest) == 0)
			json_set(&names, file, jv_copy(json_at(name, "name")));
	}
	return names;
}

static jv
describe(jv entry)
{
	AUTO_FREE char *digest = xformat(DIGEST_PREFIX "%s", json_string(entry, "key"));
	JSON_AUTO jv files = names_of(digest), seen = jv_object();
	jv names = jv_array();

	JSON_EACH_KEY (file, files)
		json_set(&seen, json_string(file.value, ""), jv_true());
	JSON_EACH_KEY (name, seen)
		json_push(&names, json_text(name.key));

	jv image = json_object("digest", json_text(digest), "names", names);

	json_merge(&image, entry);
	json_delete(&image, "key");
	return json_object("sbx_image", image);
}

int
image_list(jv *records, struct error *err)
{
	JSON_AUTO jv entries = jv_array();

	if (cache_list(CACHE_IMAGES, &entries, err) < 0)
		return -1;
	JSON_EACH (entry, entries)
		json_push(records, describe(entry.value));
	return 0;
}

int
image_remove(const char *digest, struct error *err)
{
	JSON_AUTO jv files = names_of(digest);
	int removed = cache_remove(CACHE_IMAGES, digest_key(digest), err);

	JSON_EACH_KEY (file, files)
		if (removed > 0)
			unlinkat(cache_folder(CACHE_IMAGES, NULL, err), file.key, 0);
	return removed;
}
