#include <string.h>

#include "base/text.h"
#include "doc/doc.h"

/* Past GOOD_SIZE, a passage ends with its paragraph.  At SIZE_LIMIT, it ends in any case. */
#define GOOD_SIZE 900
#define SIZE_LIMIT 6000

struct cutter {
	jv passages;
	struct buf heading, text;
};

static void
cut(struct cutter *cutter)
{
	AUTO_FREE char *heading = text_trim(cutter->heading.data, cutter->heading.len);
	const char *text = buf_string(&cutter->text) + strspn(buf_string(&cutter->text), "\n");
	size_t len = strlen(text);

	while (len && strchr(" \n", text[len - 1]))
		len--;
	if (len)
		json_push(&cutter->passages,
		    json_object("heading", json_text(heading), "text", json_bytes(text, len)));
	buf_resize(&cutter->text, 0);
}

static bool
is_underline(const char *line)
{
	size_t len = *line && strchr("=-~^", *line) ? strspn(line, (char[]){ *line, '\0' }) : 0;

	return len >= 3 && strchr("\n", line[len]);
}

/* Code, fenced or indented, starts no paragraph, so that it stays with the sentence before it. */
static bool
starts_paragraph(const struct cutter *cutter, const char *line)
{
	return cutter->text.len >= 2 &&
	    strcmp(cutter->text.data + cutter->text.len - 2, "\n\n") == 0 &&
	    !strchr(" \t\n`", *line);
}

jv
doc_passages(const char *text)
{
	struct cutter cutter = { jv_array() };
	size_t fence = 0; /* the length of the open fence, or 0 */

	for (size_t len; *text; text += len) {
		const char *newline = memchr(text, '\n', strnlen(text, SIZE_LIMIT / 2));

		len = newline ? (size_t)(newline + 1 - text)
		              : text_valid_len(text, strnlen(text, SIZE_LIMIT / 2));
		len += len == 0;

		size_t ticks = strspn(text + strspn(text, " "), "`"), hashes = strspn(text, "#");
		bool heading = !fence &&
		    ((hashes && text[hashes] == ' ') ||
		        (len > 1 && !ticks && is_underline(text + len)));

		/* A heading alone is no passage, so it stays with what follows. */
		if ((heading && cutter.text.len > 150) || cutter.text.len + len > SIZE_LIMIT ||
		    (!fence && cutter.text.len > GOOD_SIZE && starts_paragraph(&cutter, text)))
			cut(&cutter);
		if (heading) {
			buf_resize(&cutter.heading, 0);
			buf_add(&cutter.heading, text + hashes,
			    len - hashes < 200 ? len - hashes : 200);
		}
		if (ticks >= 3 && ticks >= fence)
			fence = fence ? 0 : ticks;
		buf_add(&cutter.text, text, len);
	}
	cut(&cutter);
	buf_release(&cutter.heading);
	buf_release(&cutter.text);
	return cutter.passages;
}
