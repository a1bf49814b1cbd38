#include "mcp/content.h"

#include <endian.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define IMAGE_COUNT_LIMIT 8
#define IMAGE_BYTES_LIMIT (3 << 20)
#define IMAGE_SIDE_LIMIT 8000
#define BINARY_SHOWN 256

static void
end_line(struct buf *text)
{
	if (text->len && text->data[text->len - 1] != '\n')
		buf_add_string(text, "\n");
}

void
mcp_add_note(struct mcp_content *content, const char *format, ...)
{
	char words[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(words, sizeof words, format, args);
	va_end(args);
	end_line(&content->text);
	buf_format(&content->text, "[%s]\n", words);
}

/* Carriage returns stay, because progress bars and CRLF files have very many. */
static void
escape(struct buf *out, const char *bytes, size_t len)
{
	for (const char *end = bytes + len, *stop; bytes < end; bytes = stop + 1) {
		stop = memchr(bytes, '\r', end - bytes);
		stop = stop ? stop : end;
		text_escape(out, bytes, stop - bytes);
		buf_add(out, "\r", stop < end);
	}
}

void
mcp_add_output(struct mcp_content *content, const char *title, jv text)
{
	BUF_AUTO struct buf safe = { 0 };

	escape(&safe, json_string(text, ""), json_is(text, JSON_STRING) ? json_length(text) : 0);
	if (!safe.len)
		return;
	if (title)
		mcp_add_note(content, "%s", title);
	end_line(&content->text);

	/* The tools have cut the text already, but its escapes need some room too. */
	if (safe.len <= MCP_STREAM_LIMIT ||
	    !memchr(json_string(text, ""), '\0', json_length(text))) {
		text_clip(&content->text, safe.data, safe.len, MCP_STREAM_LIMIT * 5 / 4);
		return;
	}
	buf_add(&content->text, safe.data, text_valid_len(safe.data, BINARY_SHOWN));
	mcp_add_note(content, "this is binary data, and the rest is left out");
}

const char *
mcp_image_type(const struct buf *bytes)
{
	static const struct {
		size_t offset;
		const char *magic, *type;
	} formats[] = { { 0, "\x89PNG\r\n\x1a\n", "image/png" },
		{ 0, "\xff\xd8\xff", "image/jpeg" }, { 0, "GIF87a", "image/gif" },
		{ 0, "GIF89a", "image/gif" }, { 8, "WEBPVP8", "image/webp" } };

	for (size_t i = 0; i < COUNT(formats); i++)
		if (bytes->len > formats[i].offset &&
		    text_starts(bytes->data + formats[i].offset, formats[i].magic))
			return formats[i].type;
	return NULL;
}

/*
 * A model's service may refuse a whole conversation for one image that is too large.  A plot can be
 * so in very few bytes.
 */
static bool
is_vast_png(const char *type, const struct buf *bytes)
{
	enum { SIDES_OFFSET = 16 };
	uint32_t sides[2];

	if (strcmp(type, "image/png") != 0 || bytes->len < SIDES_OFFSET + sizeof sides)
		return false;
	memcpy(sides, bytes->data + SIDES_OFFSET, sizeof sides);
	return be32toh(sides[0]) > IMAGE_SIDE_LIMIT || be32toh(sides[1]) > IMAGE_SIDE_LIMIT;
}

bool
mcp_add_image(struct mcp_content *content, const struct buf *bytes)
{
	const char *type = mcp_image_type(bytes);

	if (!type || is_vast_png(type, bytes) ||
	    json_length(content->images) == IMAGE_COUNT_LIMIT ||
	    content->image_bytes + bytes->len > IMAGE_BYTES_LIMIT)
		return false;
	content->image_bytes += bytes->len;
	json_push(&content->images,
	    json_object("type", json_text("image"), "mimeType", json_text(type), "data",
	        json_base64(bytes->data, bytes->len)));
	return true;
}

/* Takes ownership of the text, and borrows the items that follow it. */
static jv
items_after(jv text, jv rest)
{
	jv items = jv_array();

	json_push(&items, json_object("type", json_text("text"), "text", text));
	JSON_EACH (item, rest)
		json_push(&items, jv_copy(item.value));
	return items;
}

static jv
make_result(jv text, jv images, bool failed)
{
	return json_object("content", items_after(text, images), "isError", jv_bool(failed));
}

jv
mcp_content_result(const struct mcp_content *content)
{
	return make_result(
	    json_bytes(content->text.data, content->text.len), content->images, content->failed);
}

void
mcp_content_release(struct mcp_content *content)
{
	buf_release(&content->text);
	json_release(&content->images);
}

jv
mcp_success(const char *message)
{
	return make_result(json_text(message), jv_null(), false);
}

jv
mcp_failure(const char *message)
{
	return make_result(json_text(message), jv_null(), true);
}

void
mcp_prefix(jv *result, const char *text)
{
	json_set(result, "content", items_after(json_text(text), json_at(*result, "content")));
}
