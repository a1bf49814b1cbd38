#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "doc/doc.h"

const char *
doc_type_of(const char *name)
{
	static const char *const plain[] = { ".md", ".markdown", ".mdx", ".rst", ".txt", ".text" };
	const char *ending = strrchr(name, '.');

	for (size_t i = 0; ending && i < COUNT(plain); i++)
		if (strcasecmp(ending, plain[i]) == 0)
			return "text/plain";
	return ending && (strcasecmp(ending, ".html") == 0 || strcasecmp(ending, ".htm") == 0)
	    ? "text/html"
	    : NULL;
}

/* Finds Markdown's "# Title", or an underlined title in Markdown or reStructuredText. */
static void
find_title(const char *text, struct buf *title)
{
	for (int count = 0; *text && count < 40 && !title->len; count++) {
		size_t len = strcspn(text, "\n");
		const char *next = text + len + (text[len] == '\n');

		if (text_starts(text, "# "))
			buf_add(title, text + 2, len - 2);
		else if (len && text_starts(next, "==="))
			buf_add(title, text, len);
		text = next;
	}
}

int
doc_page(const char *source, const char *type, const struct buf *bytes, jv *page, jv *links,
    struct error *err)
{
	const char *charset = strcasestr(type, "charset="), *slash = strrchr(source, '/');
	BUF_AUTO struct buf title = { 0 }, text = { 0 };
	JSON_AUTO jv found = jv_array();

	if (strcasestr(type, "html")) {
		charset = charset ? charset + 8 + (charset[8] == '"') : "";

		AUTO_FREE char *name = xformat("%.*s", (int)strcspn(charset, "\"; "), charset);

		if (doc_html(bytes, *name ? name : NULL, &title, &text, &found, err) < 0)
			return -1;
	} else if (text_as_typed(&text, bytes) < 0) {
		return fail(err, "unsupported", "it is not UTF-8 text");
	} else {
		find_title(buf_string(&text), &title);
	}

	AUTO_FREE char *heading = text_trim(title.data, title.len < 200 ? title.len : 200);
	AUTO_FREE char *body = text_trim(text.data, text.len);

	if (links)
		json_replace(links, json_take(&found));
	if (!*body)
		return fail(err, "unsupported", "it has no text");
	json_replace(page,
	    json_object("source", json_text(source), "title",
	        json_text(*heading          ? heading
	                : slash && slash[1] ? slash + 1
	                                    : source),
	        "text", json_text(body)));
	return 0;
}
