/* run_command and run_python. */
#include <string.h>

#include "base/text.h"
#include "mcp/tools.h"
#include "record/record.h"

/* Runs what `exec` describes, shows its streams, and leaves the tool's answer in *record. */
static int
run(struct mcp_job *job, const char *tool, jv exec, jv *record, struct error *err)
{
	AUTO_FREE char *limit = xformat("--max-output=%d", MCP_STREAM_LIMIT);

	json_set(&exec, "timeout", mcp_job_argument(job, "timeout"));
	json_set(record, "exec", exec);
	if (mcp_job_run(job, tool, limit, record, err) < 0)
		return -1;
	job->content.failed = !result_succeeded(json_at(*record, "result"));
	mcp_add_output(&job->content, NULL, json_at(*record, "result.stdout"));
	mcp_add_output(&job->content, "stderr", json_at(*record, "result.stderr"));
	return 0;
}

static void
add_ending(struct mcp_content *content, jv result, const char *after_timeout)
{
	const char *how = json_string(result, "status");
	int status = (int)json_number(result, "exit_code");

	if (strcmp(how, "timeout") == 0)
		mcp_add_note(content, "%s", after_timeout);
	else if (strcmp(how, "out_of_memory") == 0)
		mcp_add_note(content, "killed at the sandbox's memory limit");
	else if (strcmp(how, "signaled") == 0)
		mcp_add_note(
		    content, "killed by signal %d: %s", status - 128, strsignal(status - 128));
	else if (!json_has(result, "traceback"))
		mcp_add_note(
		    content, "exit status %d%s", status, content->text.len ? "" : ", no output");
}

int
mcp_run_command(struct mcp_job *job, struct error *err)
{
	const char *cwd = json_string(job->arguments, "cwd");
	JSON_AUTO jv record = jv_object();

	if (run(job, "sbx-exec",
	        json_object("command", mcp_job_argument(job, "command"), "stdin",
	            mcp_job_argument(job, "stdin"), "cwd", json_text(*cwd ? cwd : NULL)),
	        &record, err) < 0)
		return -1;
	add_ending(&job->content, json_at(record, "result"),
	    "killed at its timeout; give a longer one, or run it in the background");
	return 0;
}

static void
add_figures(struct mcp_content *content, jv images)
{
	int left_out = 0;

	JSON_EACH (image, images) {
		BUF_AUTO struct buf bytes = { 0 };

		left_out += base64_decode(&bytes, json_string(image.value, "base64")) < 0 ||
		    !mcp_add_image(content, &bytes);
	}
	if (json_length(images) > left_out)
		mcp_add_note(content, "images: %d", json_length(images) - left_out);
	if (left_out)
		mcp_add_note(content,
		    "images left out: %d; the limits are 8 images, 3 MiB in all, and 8000 pixels a side",
		    left_out);
}

int
mcp_run_python(struct mcp_job *job, struct error *err)
{
	struct mcp_content *content = &job->content;
	JSON_AUTO jv record = jv_object();

	if (run(job, "sbx-eval", json_object("code", mcp_job_argument(job, "code")), &record, err) <
	    0)
		return -1;

	jv result = json_at(record, "result");

	mcp_add_output(content, content->text.len ? "value" : NULL, json_at(result, "value"));
	add_figures(content, json_at(result, "images"));
	if (content->failed)
		add_ending(content, result, "interrupted at its timeout");
	if (json_equal(json_at(result, "state_lost"), jv_true()))
		mcp_add_note(content,
		    "Python had to restart, so earlier variables and imports are gone; files remain");
	if (!content->text.len)
		mcp_add_note(content, "done, no output");
	return 0;
}
