/* Makes a snapshot in a sandbox of its own, which no record's program or files ever reach. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "config/paths.h"
#include "local/forkserver/forkserver.h"
#include "local/local.h"
#include "sandbox/upload.h"

#define GUEST_SCRIPTS "/tmp/.sbx-warm"
#define MAX_COMPLAINT 600

struct output {
	int snapshot; /* -1 once it is complete, when any output is a complaint */
	long long room;
	struct buf complaint;
};

static int
take_output(void *listener, int stream, const char *bytes, size_t len, struct error *err)
{
	struct output *output = listener;

	if (stream == STDERR_FILENO || output->snapshot < 0) {
		buf_add(&output->complaint, bytes, MIN(len, MAX_COMPLAINT - output->complaint.len));
		return 0;
	}
	if ((output->room -= (long long)len) < 0)
		return fail(err, "too_large", "its snapshot is larger than --memory");
	return write_all(output->snapshot, bytes, len) < 0
	    ? fail_errno(err, "cannot keep its snapshot")
	    : 0;
}

/* Runs the interpreter with these further words.  Returns 1 if it ran warm, 0 if cold, or -1. */
static int
run(struct sbx *box, struct sbx_command command, const struct strvec *words, struct output *output,
    struct error *err)
{
	STRVEC_AUTO struct strvec argv = { 0 };
	struct sbx_outcome outcome;

	for (size_t i = 0; i < command.argv.count; i++)
		strvec_add(&argv, command.argv.at[i]);
	for (size_t i = 0; i < words->count; i++)
		strvec_add(&argv, words->at[i]);
	command.argv = argv;
	command.timeout_ms = io_timeout_ms();
	command.input_fd = -1;
	command.listen = take_output;
	command.listener = output;
	if (box_exec(box, &command, &outcome, err) < 0)
		return -1;
	if (outcome.status == SBX_TIMEOUT)
		return fail(err, "unsupported", "its imports took longer than SBX_PATIENCE, %g s",
		    (double)io_timeout_ms() / 1000);
	if (output->complaint.len) {
		AUTO_FREE char *words = text_trim(output->complaint.data, output->complaint.len);

		return fail(err, "unsupported", "%s%s",
		    command.snapshot ? "an empty program printed: " : "", words);
	}
	if (outcome.exit_code)
		return fail(err, "unsupported", "it ended with status %d", outcome.exit_code);
	return outcome.warm;
}

static int
put_folder(const struct sbx *box, const char *host_path, const char *path, struct error *err)
{
	UPLOAD_AUTO struct upload upload = upload_of(host_path, &(struct strvec){ 0 });

	upload.quiet = true;
	return box_put(box, path, &upload.source, err);
}

static int
take_snapshot(struct sbx *box, const struct buf *recipe, const struct sbx_command *interpreter,
    const struct sbx_runner *runner, struct output *output, struct error *err)
{
	AUTO_FREE char *scripts = path_installed("share/sbx/guest/warm");
	AUTO_FREE char *optional = runner && runner->module ? xformat("?%s", runner->module) : NULL;
	STRVEC_AUTO struct strvec words = { 0 };
	struct sbx_command trial = *interpreter;

	strvec_add(&words, GUEST_SCRIPTS "/start.py");
	FIELDS_EACH (module, recipe, "preload")
		strvec_add(&words, module);
	if (optional)
		strvec_add(&words, optional);
	if (runner)
		strvec_add(&words, runner->guest_path);
	if (put_folder(box, scripts, GUEST_SCRIPTS, err) < 0 ||
	    (runner && put_folder(box, runner->host_path, runner->guest_path, err) < 0) ||
	    run(box, *interpreter, &words, output, err) < 0)
		return -1;
	/* Every record maps this file, so none may change it. */
	if (fcntl(output->snapshot, F_ADD_SEALS,
	        F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
		return fail_errno(err, "cannot seal its snapshot");
	trial.snapshot = output->snapshot;
	output->snapshot = -1;

	int warm =
	    run(box, trial, &(struct strvec){ (const char *[]){ "-c", "" }, 2 }, output, err);

	return warm ? warm : fail(err, "unsupported", "this system cannot resume its snapshot");
}

int
template_snapshot(const struct buf *recipe, const struct sbx_command *interpreter,
    const struct sbx_runner *runner, struct error *err)
{
	FD_AUTO int snapshot = memfd_create("python", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct output output = { snapshot, fields_number(recipe, "memory") };
	BUF_AUTO struct buf fields = { 0 };
	struct sbx box = { &local_backend };
	struct error late;

	if (snapshot < 0)
		return fail_errno(err, "cannot keep its snapshot");
	random_token(box.name);
	fields_add(&fields, "name", box.name);
	buf_add(&fields, recipe->data, recipe->len);
	if (local_start_from(&box, &fields, err) < 0)
		return -1;

	int status = take_snapshot(&box, recipe, interpreter, runner, &output, err);

	local_delete(&box, &late);
	buf_release(&output.complaint);
	return status < 0 ? -1 : fd_take(&snapshot);
}
