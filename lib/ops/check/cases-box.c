/*
 * A local sandbox reports whether a case has left anything behind, which costs nothing.  If one
 * has, a new sandbox is both quicker and surer than cleaning.  A cloud's is slow to make, and that
 * of --reuse may hold files that we cannot put again, so share/guest/reset.sh cleans those.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "config/paths.h"
#include "ops/check/cases.h"

#define RESET_TIMEOUT_MS 60000

int
case_scratch_file(struct error *err)
{
	const char *directory = env_value("TMPDIR") ? env_value("TMPDIR") : "/tmp";
	AUTO_FREE char *path = xformat("%s/sbx-case.XXXXXX", directory);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return fail(
		    err, "io_error", "cannot make a temporary file in '%.800s': %m", directory);
	unlink(path);
	return fd;
}

bool
case_box_may_expire(long long made_at, long long timeout_ms)
{
	return now_ms() - made_at + timeout_ms > sbx_spec.ttl_ms * 3 / 4;
}

static int
save_build(struct case_box *box, struct error *err)
{
	if ((box->build = case_scratch_file(err)) < 0)
		return -1;

	struct tree_encoder encoder = tree_encoder(box->build, true);
	int status = box_get(
	    &box->check->program.box, LANGUAGE_BUILD_DIR, TREE_ANY_DEPTH, &encoder.sink, err);

	if (encoder.broken || (status == 0 && tree_encode_end(box->build, NULL) < 0))
		return fail(
		    err, "io_error", "cannot keep the built program in TMPDIR; is it full?");
	if (status == 0 || !error_is(err, "file_not_found"))
		return status;
	fd_close(&box->build);
	return 0;
}

struct saved_tree {
	struct tree_source source;
	int fd;
};

static int
feed_saved(struct tree_source *source, struct tree_sink *sink, struct error *err)
{
	int fd = ((struct saved_tree *)source)->fd;

	return lseek(fd, 0, SEEK_SET) < 0 ? fail_errno(err, "cannot read the built program")
	                                  : tree_decode(fd, sink, err);
}

static int
put_build(struct case_box *box, struct error *err)
{
	struct saved_tree build = { { feed_saved }, box->build };

	return build.fd < 0
	    ? 0
	    : box_put(&box->check->program.box, LANGUAGE_BUILD_DIR, &build.source, err);
}

static int
replace(struct case_box *box, bool roomy, struct error *err)
{
	struct check_box *program = &box->check->program;

	check_box_close(program);
	program->box.roomy = roomy;
	box->made_at = now_ms();
	box->state = BOX_NEW;
	if (check_box_open(box->check, program, err) < 0 ||
	    checker_withhold_files(box->check, err) < 0)
		return -1;
	return put_build(box, err);
}

static bool
has_tight_limits(void)
{
	return (sbx_spec.memory > 0 && sbx_spec.memory < ROOMY_MEMORY) ||
	    (sbx_spec.procs && sbx_spec.procs < ROOMY_PROCS);
}

int
case_box_build(struct case_box *box, jv *run, struct error *err)
{
	struct check *check = box->check;
	struct check_box given = check->program;
	bool builds = check_has_build(check), elsewhere = builds && has_tight_limits();
	/* An earlier part of the check has run there, and may have left anything. */
	bool is_used = json_has(*check->record, "result");

	box->made_at = now_ms();
	if (is_used || elsewhere ? replace(box, elsewhere, err) < 0
	                         : checker_withhold_files(check, err) < 0)
		return -1;

	int status = check_build(check, &check->program, run, err);

	if (status != 0 || !builds)
		return status;
	if (save_build(box, err) < 0)
		return -1;
	if (!elsewhere)
		return 0;
	if (given.own || is_used)
		return replace(box, false, err);
	/* The cases still run in the sandbox of --reuse. */
	check_box_close(&check->program);
	check->program = given;
	return checker_withhold_files(check, err) < 0 ? -1 : put_build(box, err);
}

static int
keep_stdout(void *text, int stream, const char *bytes, size_t len, struct error *err)
{
	(void)err;
	if (stream == STDOUT_FILENO && ((struct buf *)text)->len < CHUNK)
		buf_add(text, bytes, len);
	return 0;
}

/* Runs reset.sh, which cleans the sandbox unless start is NULL.  If it fails, it prints nothing. */
static int
run_reset(struct case_box *box, const char *start, struct buf *printed, struct error *err)
{
	BUF_AUTO struct buf script = { 0 };
	struct sbx_outcome outcome;

	if (share_shipped_text("guest/reset.sh", &script, err) < 0)
		return -1;

	const char *argv[] = { "/bin/sh", "-c", script.data, "sh", start };
	const char *env[] = { "SBX_SPARE_CACHES=no" };
	const struct sbx_command command = { .argv = { argv, COUNT(argv) - !start },
		.env = { env, COUNT(env) },
		.timeout_ms = RESET_TIMEOUT_MS,
		.input_fd = -1,
		.keep = CHUNK,
		.listen = keep_stdout,
		.listener = printed };

	return box_exec(&box->check->program.box, &command, &outcome, err);
}

static int
watch(struct case_box *box, struct error *err)
{
	box->watched = box_watch(&box->check->program.box, err) == 0;
	return box->watched || error_is(err, "unsupported") ? 0 : -1;
}

/* Notes how the sandbox is before its first case. */
static int
note_start(struct case_box *box, struct error *err)
{
	buf_resize(&box->fingerprint, 0);
	if (!box->serves_many)
		return 0;
	if (watch(box, err) < 0)
		return -1;
	return box->watched && box->check->program.own
	    ? 0
	    : run_reset(box, NULL, &box->fingerprint, err);
}

/* Leaves the state BOX_USED if the sandbox cannot be restored. */
static int
clean(struct case_box *box, struct error *err)
{
	const char *fingerprint = buf_string(&box->fingerprint),
	           *digest = strrchr(fingerprint, ' ');
	BUF_AUTO struct buf now = { 0 };

	if (!digest)
		return 0;

	AUTO_FREE char *start = xformat("%.*s", (int)(digest - fingerprint), fingerprint);

	if (run_reset(box, start, &now, err) < 0)
		return -1;
	if (strcmp(buf_string(&now), fingerprint) != 0)
		return 0;
	box->state = BOX_AS_NEW;
	return box->watched ? watch(box, err) : 0;
}

int
case_box_prepare(struct case_box *box, bool hidden, long long timeout_ms, struct error *err)
{
	/* What stays in the sandbox of --reuse could carry a hidden input to a later attempt. */
	bool unfit = (hidden && !box->check->program.own) ||
	    (box->state != BOX_NEW && case_box_may_expire(box->made_at, timeout_ms));

	if (!unfit && box->state == BOX_USED && clean(box, err) < 0)
		return -1;
	if ((unfit || box->state == BOX_USED) && replace(box, false, err) < 0)
		return -1;
	return box->state == BOX_NEW ? note_start(box, err) : 0;
}

void
case_box_release(struct case_box *box)
{
	fd_close(&box->build);
	buf_release(&box->fingerprint);
}
