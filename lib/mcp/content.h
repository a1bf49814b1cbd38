/* Builds the result of a call: text and images of a size that suits a model. */
#pragma once
#include "json/json.h"

#define MCP_STREAM_LIMIT 16384 /* the bytes that are kept of an output stream or a listing */
#define MCP_PAGE_LIMIT 32768   /* the bytes that are shown of a file */

/* Start from { 0 }. */
struct mcp_content {
	struct buf text;
	jv images;
	size_t image_bytes;
	bool failed;
};

#define MCP_CONTENT_AUTO __attribute__((cleanup(mcp_content_release)))
/* Adds a line of our own, in brackets so that it stands apart from what the guest printed. */
void mcp_add_note(struct mcp_content *content, const char *format, ...) PRINTF_LIKE(2);
/* Adds a guest's text, if there is any, under a title that may be NULL. */
void mcp_add_output(struct mcp_content *content, const char *title, jv text);
/* Returns the media type if the bytes begin as an image that models can see, or else NULL. */
const char *mcp_image_type(const struct buf *bytes);
/* Returns false if the bytes are no such image, or if the result has no room for it. */
bool mcp_add_image(struct mcp_content *content, const struct buf *bytes);
jv mcp_content_result(const struct mcp_content *content);
void mcp_content_release(struct mcp_content *content);

/* These return a whole result that has only this message. */
jv mcp_success(const char *message);
jv mcp_failure(const char *message);
/* Puts a text of its own before the result's content. */
void mcp_prefix(jv *result, const char *text);
