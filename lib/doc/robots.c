#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "doc/doc.h"

#define AGENT "sbx"

/* In a rule only * and a final $ are special. */
static jv
make_rule(bool allow, const char *path)
{
	BUF_AUTO struct buf pattern = { 0 };
	size_t len = strlen(path);
	bool anchored = path[len - 1] == '$';

	for (size_t i = 0; i < len - anchored; i++)
		buf_format(&pattern,
		    (unsigned char)path[i] > 127  ? "%%%02X"
		        : strchr("?[\\", path[i]) ? "\\%c"
		                                  : "%c",
		    (unsigned char)path[i]);
	buf_add_string(&pattern, anchored ? "" : "*");
	return json_object("allow", json_count(allow), "length", json_count((long long)len),
	    "pattern", json_text(pattern.data));
}

jv
robots_parse(const char *text)
{
	JSON_AUTO jv ours = jv_array(), anyones = jv_array();
	bool for_us = false, for_anyone = false, named = false, in_rules = true;

	text += text_starts(text, TEXT_BOM) ? 3 : 0;
	for (size_t len; *(text += strspn(text, " \t\r\n")); text += strcspn(text, "\r\n")) {
		size_t key_len = strcspn(text, ":#\r\n");

		if (text[key_len] != ':')
			continue;
		len = strcspn(text + key_len + 1, "#\r\n");

		AUTO_FREE char *key = text_trim(text, key_len),
		               *value = text_trim(text + key_len + 1, len);
		bool allow = strcasecmp(key, "allow") == 0;

		if (strcasecmp(key, "user-agent") == 0) {
			/* Several agents in a row share one group. */
			for_us = (for_us && !in_rules) || strcasecmp(value, AGENT) == 0;
			for_anyone = (for_anyone && !in_rules) || strcmp(value, "*") == 0;
			named |= for_us;
			in_rules = false;
		} else if (allow || strcasecmp(key, "disallow") == 0) {
			in_rules = true;
			if (*value && (for_us || for_anyone))
				json_push(for_us ? &ours : &anyones, make_rule(allow, value));
		}
	}
	return json_take(named ? &ours : &anyones);
}

/* The longest rule that matches decides.  In a tie, the rule that allows wins. */
bool
robots_allow(jv rules, const char *path_and_query)
{
	double best = 1;

	JSON_EACH (rule, rules) {
		double weight =
		    2 * json_number(rule.value, "length") + json_number(rule.value, "allow");

		if (weight > best &&
		    fnmatch(json_string(rule.value, "pattern"), path_and_query, 0) == 0)
			best = weight;
	}
	return (long long)best % 2;
}
