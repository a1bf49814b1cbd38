#include "mcp/reader.h"

#include <string.h>

#include "base/text.h"

/* A parsed value can take 150 times the memory of its text, so values are counted too. */
#define VALUE_LIMIT 100000
#define DEPTH_LIMIT 64
#define OUTLINE_LIMIT 4096

static void
scan(struct mcp_reader *reader, char byte)
{
	bool was_nested = reader->depth > 1;

	if (reader->in_string) {
		reader->in_string = reader->escaped || byte != '"';
		reader->escaped = !reader->escaped && byte == '\\';
	} else if (byte == '{' || byte == '[') {
		reader->depth++;
		reader->values++;
	} else if (byte == '}' || byte == ']') {
		reader->depth -= reader->depth > 0;
	} else {
		reader->in_string = byte == '"';
		reader->values += byte == ',';
	}
	if (reader->depth > DEPTH_LIMIT)
		reader->excess = "64 levels of nesting";
	if ((!was_nested || reader->depth == 1) && reader->outline.len < OUTLINE_LIMIT)
		buf_add(&reader->outline, &byte, 1);
}

size_t
mcp_reader_take(struct mcp_reader *reader, const char *bytes, size_t len)
{
	const char *newline = memchr(bytes, '\n', len);

	len = newline ? (size_t)(newline - bytes) : len;
	for (size_t i = 0; i < len; i++)
		scan(reader, bytes[i]);
	reader->size += len;
	if (reader->values > VALUE_LIMIT)
		reader->excess = "100,000 values";
	if (reader->size > MCP_LINE_LIMIT)
		reader->excess = "16 MiB";
	if (reader->excess)
		buf_release(&reader->line);
	else
		buf_add(&reader->line, bytes, len);
	return len;
}

static int
parse_line(const struct mcp_reader *reader, jv *message, struct error *err)
{
	const char *text = buf_string(&reader->line), *end = text + reader->line.len;

	if (reader->excess)
		return fail(err, "too_large", "the message passes the limit of %s", reader->excess);
	/* libjq would silently replace the invalid bytes. */
	if (text_valid_len(text, strlen(text)) != reader->line.len)
		return fail(err, "invalid_json", "the message is not UTF-8 text");
	text += text_starts(text, TEXT_BOM) ? strlen(TEXT_BOM) : 0;
	if (text_is_blank(text))
		return 0;
	if (json_parse(text, end - text, message, err) < 0)
		return fail(err, "invalid_json",
		    "malformed JSON: %s; send one whole message on each line", err->message);
	return 1;
}

int
mcp_reader_end_line(struct mcp_reader *reader, jv *message, struct error *err)
{
	json_release(message);

	int got = parse_line(reader, message, err);

	if (got < 0)
		json_parse(buf_string(&reader->outline), reader->outline.len, message, NULL);
	mcp_reader_release(reader);
	return got;
}

void
mcp_reader_release(struct mcp_reader *reader)
{
	buf_release(&reader->line);
	buf_release(&reader->outline);
	*reader = (struct mcp_reader){ 0 };
}
