#include "llm/task/answer.h"

#include <cmark.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

/* Each try can read to the end of the text, so their number is what keeps the time linear. */
#define MAX_FAILED_OBJECTS 32
#define MAX_NESTED_DOCUMENTS 4

static const struct {
	const char *open, *close;
} thinking[] = { { "<think>", "</think>" }, { "<thinking>", "</thinking>" },
	{ "<thought>", "</thought>" }, { "[THINK]", "[/THINK]" } };

const char *
answer_after_thinking(const char *reply)
{
	const char *start = reply + strspn(reply, " \t\r\n");

	for (size_t i = 0; i < COUNT(thinking); i++) {
		const char *open = strstr(reply, thinking[i].open),
		           *close = strstr(reply, thinking[i].close);
		const char *after = close ? close + strlen(thinking[i].close) : NULL;

		if (open == start)
			return after;
		/* The chat template may have opened it.  A tag inside code has a quote or a
		 * partner. */
		if (close && (!open || open > close) &&
		    (close == reply || close[-1] == '\n' || strchr("\r\n`{", *after)))
			return after;
	}
	return reply;
}

/* Gives the length of the JSON value that starts the text, or 0. */
static size_t
leading_value(const char *text, size_t len, jv *value)
{
	jv_parser *parser = jv_parser_new(0);

	jv_parser_set_buf(parser, text, (int)len, 0);
	json_replace(value, jv_parser_next(parser));

	size_t used = jv_is_valid(*value) ? len - jv_parser_remaining(parser) : 0;

	jv_parser_free(parser);
	return used;
}

jv
answer_objects(const char *text, const char *key)
{
	const char *end = text + strlen(text);
	jv found = jv_array();

	for (int failed = 0; failed < MAX_FAILED_OBJECTS && (text = strchr(text, '{'));) {
		JSON_AUTO jv value = jv_null();
		bool likely = text[1 + strspn(text + 1, " \t\r\n")] == '"';
		size_t used = likely ? leading_value(text, end - text, &value) : 0;

		if (json_has(json_key(value, key), ""))
			json_push(&found, json_take(&value));
		failed += likely && !used;
		text += used ? used : 1;
	}
	return found;
}

static void
collect_blocks(const char *text, int depth, jv *blocks)
{
	cmark_node *document = cmark_parse_document(text, strlen(text), CMARK_OPT_DEFAULT);
	cmark_iter *walk = cmark_iter_new(document);

	while (cmark_iter_next(walk) != CMARK_EVENT_DONE) {
		cmark_node *node = cmark_iter_get_node(walk);

		if (cmark_node_get_type(node) != CMARK_NODE_CODE_BLOCK)
			continue;

		const char *info = cmark_node_get_fence_info(node),
		           *code = cmark_node_get_literal(node);
		AUTO_FREE char *tag = xformat("%.*s", (int)strcspn(info, " \t:{,"), info);
		bool wraps_markdown = strcasecmp(tag, "markdown") == 0 ||
		    strcasecmp(tag, "md") == 0 ||
		    (!*tag && text_starts(code + strspn(code, " \n"), "```"));

		if (wraps_markdown && depth < MAX_NESTED_DOCUMENTS)
			collect_blocks(code, depth + 1, blocks);
		else
			json_push(
			    blocks, json_object("tag", json_text(tag), "text", json_text(code)));
	}
	cmark_iter_free(walk);
	cmark_node_free(document);
}

jv
answer_blocks(const char *text, bool loose)
{
	BUF_AUTO struct buf spread = { 0 };
	jv blocks = jv_array();
	bool inside = false;

	/* Without a fence, Markdown would take the indented lines of bare code for blocks. */
	if (!strstr(text, "```") && !strstr(text, "~~~"))
		return blocks;
	for (const char *fence; loose && (fence = strstr(text, "```")); inside = !inside) {
		bool own_line = fence > text && fence[-1] == '\n';

		/* The blank line before an opening fence ends any HTML around it. */
		buf_format(&spread, "%.*s%s```%s", (int)(fence - text), text,
		    !inside        ? "\n\n"
		        : own_line ? ""
		                   : "\n",
		    inside ? "\n" : "");
		text = fence + strspn(fence, "`");
	}
	buf_add_string(&spread, text);
	collect_blocks(spread.data, 0, &blocks);
	return blocks;
}
