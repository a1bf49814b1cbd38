#include "llm/template.h"

#include <string.h>

static bool
is_set(jv value)
{
	return json_length(value) > 0 || jv_get_kind(value) == JV_KIND_TRUE;
}

/* Skips the newline too if the tag is on a line of its own. */
static const char *
after_section_tag(const char *template, const char *tag, const char *end)
{
	return end + ((tag == template || tag[-1] == '\n') && *end == '\n');
}

int
template_fill(const char *template, jv values, struct buf *out, size_t *stable, struct error *err)
{
	const char *at = template;

	for (const char *tag; (tag = strstr(at, "{{"));) {
		char sigil = tag[2] && strchr("#^/", tag[2]) ? tag[2] : '\0';
		const char *start = tag + 2 + (sigil != '\0');
		size_t len = strspn(start, "abcdefghijklmnopqrstuvwxyz_");

		buf_add(out, at, tag - at);
		if (len == 0 || strncmp(start + len, "}}", 2) != 0) {
			buf_add(out, tag, 1);
			at = tag + 1;
			continue;
		}

		AUTO_FREE char *name = xformat("%.*s", (int)len, start),
		               *closing = xformat("{{/%s}}", name);
		jv value = json_key(values, name);

		at = start + len + 2;
		if (!sigil && strcmp(name, "cache_break") == 0) {
			*stable = out->len;
			at = after_section_tag(template, tag, at);
			continue;
		}
		if (!json_has(value, ""))
			return fail(err, "invalid_config", "there is no value {{%.100s}}", name);
		if (!sigil) {
			buf_add(out, json_string(value, ""), json_length(value));
			continue;
		}
		if (sigil != '/' && !strstr(at, closing))
			return fail(err, "invalid_config", "%.100s is missing", closing);
		if (sigil != '/' && is_set(value) != (sigil == '#')) {
			tag = strstr(at, closing);
			at = tag + strlen(closing);
		}
		at = after_section_tag(template, tag, at);
	}
	buf_add_string(out, at);
	return 0;
}
