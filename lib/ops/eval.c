/* Runs a record's cell, and makes its result. */
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "eval/eval.h"
#include "ops/ops.h"
#include "tool/output.h"

struct texts {
	struct capture captures[EVAL_TEXTS];
	bool seen[EVAL_TEXTS];
	bool raw;
};

static void
texts_release(struct texts *texts)
{
	for (int i = 0; i < EVAL_TEXTS; i++)
		capture_release(&texts->captures[i]);
}

static int
take_text(void *listener, enum eval_text kind, const char *bytes, size_t len, struct error *err)
{
	struct texts *texts = listener;

	texts->seen[kind] = true;
	if (texts->raw)
		return sbx_pass_output(NULL,
		    kind == EVAL_STDOUT || kind == EVAL_VALUE ? STDOUT_FILENO : STDERR_FILENO,
		    bytes, len, err);
	capture_add(&texts->captures[kind], bytes, len);
	if (kind == EVAL_TRACEBACK)
		capture_add(&texts->captures[EVAL_STDERR], bytes, len);
	return 0;
}

static int
check_record(jv record, const struct sbx_eval_flags *flags, struct error *err)
{
	static const char *const for_commands[] = { "exec.stdin", "exec.env", "exec.cwd" };

	if (record_validate_exec(record, err) < 0)
		return -1;
	if (!flags->code && !json_has(record, "exec.code"))
		return fail(err, "missing_field",
		    "there is no cell; give one as an operand, or - for stdin, or 'exec.code' in the record");
	for (size_t i = 0; !flags->code && i < COUNT(for_commands); i++)
		if (json_has(record, for_commands[i]) && !json_has(record, "exec.command"))
			return fail(err, "invalid_record",
			    "'%s' is for a command; a cell can set sys.stdin, os.environ or its directory",
			    for_commands[i]);
	return 0;
}

/* Lowers the limit of both captures until they fit beside the result so far. */
static void
fit(struct capture pair[2], jv record)
{
	if (tool_prints_records() && capture_fit(pair, record))
		say("warning: a record may have 64 MiB, so it keeps only %zu bytes of each text; "
		    "--raw passes all",
		    pair[0].limit);
}

/* Lists every image, even if one cannot be saved. */
static int
take_images(const struct eval_reply *reply, const struct sbx_eval_flags *flags, jv *images,
    struct error *err)
{
	int status = 0;

	for (const struct buf *image = reply->images; image < reply->images + reply->image_count;
	     image++) {
		AUTO_FREE char *path = NULL;

		if (flags->to && status == 0 && !(path = sbx_save_figure(flags->to, image, err)))
			status = -1;
		if (path && flags->raw)
			say("saved '%s'", path);
		json_push(images,
		    json_object("type", json_text("image/png"), "base64",
		        json_base64(image->data, image->len), "to", json_text(path)));
	}
	return status;
}

static void
store_result(
    jv *record, const struct eval_reply *reply, struct texts *texts, jv images, long long ms)
{
	struct capture *captures = texts->captures;
	JSON_AUTO jv own = json_object("images", jv_copy(images));
	bool truncated = reply->images_dropped;

	json_set(record, "result", jv_copy(own));
	fit(&captures[EVAL_VALUE], *record);
	if (texts->seen[EVAL_VALUE])
		capture_store(&captures[EVAL_VALUE], &own, "value");
	if (texts->seen[EVAL_TRACEBACK])
		capture_store(&captures[EVAL_TRACEBACK], &own, "traceback");
	json_set(record, "result", jv_copy(own));
	fit(&captures[EVAL_STDOUT], *record);
	for (int i = 0; i < EVAL_TEXTS; i++)
		truncated |= captures[i].total > captures[i].limit;

	jv result = sbx_make_result(jv_null(), &reply->outcome, captures, ms);

	json_set(&result, "truncated", jv_bool(truncated));
	json_set(&result, "state_lost", jv_bool(reply->state_lost));
	json_merge(&result, own);
	json_set(record, "result", result);
}

static void
warn(const struct eval_reply *reply, const struct sbx_eval_flags *flags)
{
	if (flags->raw && reply->outcome.status == SBX_TIMEOUT)
		say("the cell was interrupted at its --timeout");
	if (flags->raw && reply->outcome.status == SBX_OUT_OF_MEMORY)
		say("the cell was killed at the sandbox's --memory limit");
	if (reply->state_lost)
		say("the interpreter has ended, so the state of earlier cells is lost");
	if (reply->images_dropped)
		say("warning: some images were left out; a cell can return %d PNGs, of %d MiB in all",
		    EVAL_IMAGE_LIMIT, EVAL_IMAGE_BYTES_LIMIT >> 20);
	if (flags->raw && !flags->to && reply->image_count)
		say("--raw shows no figures; --to DIR saves them");
}

int
sbx_eval(struct sbx *box, jv *record, const struct sbx_eval_flags *flags, struct error *err)
{
	__attribute__((cleanup(texts_release))) struct texts texts = { .raw = flags->raw };
	EVAL_REPLY_AUTO struct eval_reply reply = { take_text, &texts };
	jv own = json_at(*record, "exec.code");
	const char *code = flags->code ? buf_string(flags->code) : json_string(own, "");
	size_t len = flags->code ? flags->code->len : (size_t)json_length(own);
	long long timeout_ms =
	    flags->timeout_ms ? flags->timeout_ms : record_timeout_ms(*record, EXEC_TIMEOUT_MS);

	for (int i = 0; i < EVAL_TEXTS; i++)
		texts.captures[i].limit = flags->max_output;
	if (check_record(*record, flags, err) < 0 ||
	    eval_cell(box, code, len, timeout_ms, &reply, err) < 0)
		return -1;

	long long ms = now_ms() - reply.ready_ms;
	JSON_AUTO jv images = jv_array();

	if (flags->raw && texts.seen[EVAL_VALUE] && output_write("\n", 1, err) < 0)
		return -1;
	warn(&reply, flags);

	int status = take_images(&reply, flags, &images, err);

	store_result(record, &reply, &texts, images, ms);
	return status < 0 ? -1 : reply.outcome.exit_code;
}
