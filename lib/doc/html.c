/* Converts a page's main content to Markdown-like text, without its scripts or navigation. */
#include <libxml/HTMLparser.h>
#include <string.h>

#include "base/text.h"
#include "doc/doc.h"

#define BLANKS " \t\r\n\f"

static bool
has_word(const char *list, const char *word)
{
	for (size_t len; *(list += strspn(list, BLANKS)); list += len)
		if ((len = strcspn(list, BLANKS)) == strlen(word) && strncmp(list, word, len) == 0)
			return true;
	return false;
}

static bool
is(const xmlNode *node, const char *names)
{
	return node->type == XML_ELEMENT_NODE && has_word(names, (const char *)node->name);
}

/* Returns the attribute's value, "" if it has none, or NULL if the attribute is absent. */
static const char *
attribute(const xmlNode *node, const char *name)
{
	for (const xmlAttr *each = node->type == XML_ELEMENT_NODE ? node->properties : NULL; each;
	     each = each->next)
		if (strcmp((const char *)each->name, name) == 0)
			return each->children && each->children->content
			    ? (const char *)each->children->content
			    : "";
	return NULL;
}

static bool
attribute_has(const xmlNode *node, const char *name, const char *const *words)
{
	const char *value = attribute(node, name);

	while (value && *words && !has_word(value, *words))
		words++;
	return value && *words;
}

#define HAS(node, name, ...) attribute_has(node, name, (const char *[]){ __VA_ARGS__, NULL })

static bool
is_clutter(const xmlNode *node, bool in_main)
{
	return is(node, "head script style noscript template svg nav button select iframe") ||
	    (!in_main &&
	        (is(node, "header footer aside") ||
	            HAS(node, "class", "sidebar", "navbar", "footer", "menu"))) ||
	    HAS(node, "role", "navigation", "search", "banner", "contentinfo") ||
	    HAS(node, "class", "headerlink", "linenos", "breadcrumb", "breadcrumbs",
	        "toctree-wrapper");
}

/* Returns the first element, in document order, with one of these names or that role. */
static const xmlNode *
find(const xmlNode *node, const char *names, const char *role)
{
	const xmlNode *found = NULL;

	for (; node && !found; node = node->next)
		found = is(node, names) || (role && HAS(node, "role", role)) ? node
		    : node->type == XML_ELEMENT_NODE ? find(node->children, names, role)
		                                     : NULL;
	return found;
}

static void
end_lines(struct buf *out, size_t count)
{
	while (out->len && out->data[out->len - 1] == ' ')
		buf_resize(out, out->len - 1);
	/* A list's item stays beside its bullet. */
	if (out->len >= 2 && strcmp(out->data + out->len - 2, "\n-") == 0) {
		buf_add_string(out, " ");
		return;
	}
	while (out->len >= count && strspn(out->data + out->len - count, "\n") < count)
		buf_add_string(out, "\n");
}

static void
add_prose(struct buf *out, const char *text)
{
	for (size_t len; *text; text += len) {
		if ((len = strspn(text, BLANKS)) == 0)
			buf_add(out, text, len = strcspn(text, BLANKS));
		else if (out->len && !strchr(" \n", out->data[out->len - 1]))
			buf_add_string(out, " ");
	}
}

static void
add_verbatim(struct buf *out, const xmlNode *node)
{
	for (; node; node = node->next) {
		if (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE)
			for (const char *at = (const char *)node->content; *at; at++)
				buf_add(out, *at == '\r' ? "\n" : at, *at != '\r' || at[1] != '\n');
		else if (node->type == XML_ELEMENT_NODE && !is_clutter(node, true))
			add_verbatim(out, node->children);
		/* Some highlighters make an element of each line. */
		if (is(node, "br") ||
		    (is(node, "div") && out->len && out->data[out->len - 1] != '\n'))
			buf_add_string(out, "\n");
	}
}

static void
add_code_block(struct buf *out, const xmlNode *pre)
{
	BUF_AUTO struct buf code = { 0 };

	add_verbatim(&code, pre->children);

	const char *text = buf_string(&code) + strspn(buf_string(&code), "\n");
	const char *fence = strstr(text, "```") ? "````" : "```";

	/* A fence must start its line, also after a bullet. */
	buf_add_string(out, out->len && out->data[out->len - 1] != '\n' ? "\n" : "");
	if (!text_is_blank(text))
		buf_format(out, "%s\n%s%s%s", fence, text,
		    text[strlen(text) - 1] == '\n' ? "" : "\n", fence);
}

/* libxml2 stops at 256 levels, which bounds this recursion. */
static void
add_content(struct buf *out, const xmlNode *node, bool in_main)
{
	for (; node; node = node->next) {
		if (node->type == XML_TEXT_NODE)
			add_prose(out, (const char *)node->content);
		if (node->type != XML_ELEMENT_NODE || is_clutter(node, in_main))
			continue;

		bool heading = is(node, "h1 h2 h3 h4 h5 h6");
		size_t lines = heading || is(node, "p pre dl table ul ol blockquote section") ? 2
		    : is(node, "div li dt dd tr br hr figure details")                        ? 1
		                                                                              : 0;

		/* A table's row stays on one line. */
		if (is(node, "p") && is(node->parent, "td th"))
			lines = 0;
		if (lines)
			end_lines(out, lines);
		if (heading)
			buf_format(out, "%.*s ", node->name[1] - '0', "######");
		buf_add_string(out, is(node, "li") ? "- " : is(node, "td th") ? " | " : "");
		if (is(node, "pre"))
			add_code_block(out, node);
		else
			add_content(out, node->children, in_main || is(node, "article"));
		if (lines)
			end_lines(out, lines);
	}
}

static void
add_links(jv *links, const xmlNode *node, const xmlNode *except)
{
	for (; node; node = node->next) {
		if (is(node, "a") && attribute(node, "href") && !HAS(node, "rel", "nofollow"))
			json_push(links, json_text(attribute(node, "href")));
		if (node->type == XML_ELEMENT_NODE && node != except)
			add_links(links, node->children, except);
	}
}

int
doc_html(const struct buf *bytes, const char *charset, struct buf *title, struct buf *text,
    jv *links, struct error *err)
{
	/* Left to itself, libxml2 takes a page that names no encoding for Latin-1. */
	bool utf8 = text_valid_len(bytes->data, bytes->len) == bytes->len;
	size_t bom = text_starts(buf_string(bytes), TEXT_BOM) ? 3 : 0;
	xmlDoc *document = htmlReadMemory(buf_string(bytes) + bom, (int)(bytes->len - bom), NULL,
	    utf8 ? "UTF-8" : charset,
	    HTML_PARSE_RECOVER | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_NONET |
	        (utf8 ? HTML_PARSE_IGNORE_ENC : 0));

	if (!document)
		return fail(err, "unsupported", "it cannot be read as HTML");

	const xmlNode *top = document->children, *main = find(top, "main", "main");
	const xmlNode *heading = find(top, "title", NULL), *base = find(top, "base", NULL);

	add_content(title, heading ? heading->children : NULL, true);
	add_content(text, main ? main->children : top, main);
	json_push(links, json_text(base && attribute(base, "href") ? attribute(base, "href") : ""));
	add_links(links, main ? main->children : NULL, NULL);
	add_links(links, top, main);
	xmlFreeDoc(document);
	return 0;
}
