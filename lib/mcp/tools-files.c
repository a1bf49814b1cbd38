/* read_file, write_file and list_files. */
#include <string.h>

#include "base/text.h"
#include "mcp/tools.h"
#include "record/record.h"

static jv
record_of_path(const char *path)
{
	return json_object("paths", json_strings(&(struct strvec){ &path, 1 }));
}

int
mcp_fetch(struct mcp_job *job, const char *path, struct buf *bytes, struct error *err)
{
	JSON_AUTO jv record = record_of_path(path);

	if (mcp_job_run(job, "sbx-get", NULL, &record, err) == 0)
		return record_file_bytes(json_item(json_at(record, "fetched"), 0), bytes, err);
	/* These messages of sbx-get advise options, which a model cannot give. */
	if (error_is(err, "is_directory"))
		return fail(err, err->code, "'%.800s' is a directory; use list_files", path);
	if (error_is(err, "too_large"))
		return fail(err, err->code,
		    "'%.800s' is over 16 MiB; read a part of it with run_command, by head, tail or grep",
		    path);
	return -1;
}

/* Returns the start of the next line, or the end. */
static const char *
after_line(const char *at, const char *end)
{
	const char *newline = memchr(at, '\n', end - at);

	return newline ? newline + 1 : end;
}

static long
count_lines(const char *at, const char *end)
{
	long count = 0;

	for (; at < end; at = after_line(at, end))
		count++;
	return count;
}

static int
show_lines(struct mcp_job *job, const struct buf *text, struct error *err)
{
	const char *start = text->data, *end = start + text->len, *stop;
	long total = count_lines(start, end), first = (long)json_number(job->arguments, "offset"),
	     wanted = (long)json_number(job->arguments, "limit"), shown = 0;

	first = first ? first : 1;
	wanted = wanted ? wanted : total;
	if (first > total)
		return fail(err, "usage", "the file ends at line %ld, before 'offset'", total);
	for (long line = 1; line < first; line++)
		start = after_line(start, end);
	for (stop = start;
	     stop < end && shown < wanted && after_line(stop, end) - start <= MCP_PAGE_LIMIT;
	     shown++)
		stop = after_line(stop, end);
	if (shown) {
		buf_add(&job->content.text, start, stop - start);
	} else {
		text_clip(
		    &job->content.text, start, after_line(start, end) - start, MCP_PAGE_LIMIT);
		shown = 1;
	}

	long last = first + shown - 1;

	if (last < total)
		mcp_add_note(&job->content, "lines %ld to %ld of %ld; for more, give offset %ld",
		    first, last, total, last + 1);
	else if (first > 1)
		mcp_add_note(&job->content, "lines %ld to %ld of %ld", first, last, total);
	return 0;
}

int
mcp_read_file(struct mcp_job *job, struct error *err)
{
	const char *path = json_string(job->arguments, "path");
	BUF_AUTO struct buf bytes = { 0 }, text = { 0 };

	if (mcp_fetch(job, path, &bytes, err) < 0)
		return -1;
	if (!bytes.len) {
		mcp_add_note(&job->content, "the file is empty");
		return 0;
	}

	bool is_binary = memchr(bytes.data, '\0', bytes.len);
	const char *type = is_binary ? mcp_image_type(&bytes) : NULL;

	if (type && mcp_add_image(&job->content, &bytes)) {
		mcp_add_note(&job->content, "%s, %zu bytes", type, bytes.len);
		return 0;
	}
	if (is_binary)
		return fail(err, "unsupported", "'%.800s' has %zu bytes, and is %s", path,
		    bytes.len,
		    type ? "an image of over 3 MiB or 8000 pixels a side; make a smaller copy"
		         : "neither text nor an image; examine it with run_command or run_python");
	text_repair(&text, bytes.data, bytes.len);
	if (show_lines(job, &text, err) < 0)
		return -1;
	if (text_valid_len(bytes.data, bytes.len) < bytes.len)
		mcp_add_note(&job->content, "the file is not UTF-8, so some bytes show as U+FFFD");
	return 0;
}

int
mcp_write_file(struct mcp_job *job, struct error *err)
{
	jv files = jv_array();

	json_push(&files,
	    json_object(
	        "path", mcp_job_argument(job, "path"), "text", mcp_job_argument(job, "content")));

	JSON_AUTO jv record = json_object("files", files);

	if (mcp_job_run(job, "sbx-put", NULL, &record, err) < 0)
		return -1;
	buf_format(&job->content.text, "Wrote %d bytes to %s.",
	    json_length(json_at(job->arguments, "content")), json_string(job->arguments, "path"));
	return 0;
}

/* A name is quoted if it could otherwise pass for two entries. */
static void
add_name(struct buf *out, const char *name)
{
	JSON_AUTO jv value = json_text(name);

	if (json_escaped_size(name, strlen(name)) == strlen(name))
		buf_add_string(out, name);
	else
		json_dump(out, value);
}

static void
add_entry(struct buf *out, jv entry)
{
	const char *type = json_string(entry, "type");

	add_name(out, basename(json_string(entry, "path")));
	if (strcmp(type, "file") == 0) {
		buf_format(out, "  (%.0f bytes)", json_number(entry, "size"));
	} else if (strcmp(type, "symlink") == 0) {
		buf_add_string(out, " -> ");
		add_name(out, json_string(entry, "target"));
	} else {
		buf_add_string(out, strcmp(type, "directory") == 0 ? "/" : "  (special file)");
	}
	buf_add_string(out, "\n");
}

int
mcp_list_files(struct mcp_job *job, struct error *err)
{
	const char *path = json_string(job->arguments, "path");
	JSON_AUTO jv record = record_of_path(*path ? path : ".");

	if (mcp_job_run(job, "sbx-ls", NULL, &record, err) < 0)
		return -1;

	jv entries = json_at(record, "entries");
	int count = json_length(entries), shown = 0;

	while (shown < count && job->content.text.len < MCP_STREAM_LIMIT)
		add_entry(&job->content.text, json_item(entries, shown++));
	if (!count)
		mcp_add_note(&job->content, "the directory is empty");
	if (shown < count)
		mcp_add_note(&job->content,
		    "%d more entries; search them with run_command and find", count - shown);
	return 0;
}
