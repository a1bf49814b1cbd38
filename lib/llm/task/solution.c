#include "llm/task/solution.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "llm/task/answer.h"

struct search {
	const struct language *language;
	jv wanted; /* the task's words, as keys; null if tests are wanted */
	jv *solution;
	struct buf *program;
};

static bool
is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* Only words that look like names in code: called, quoted, or with an underscore or inner capital.
 */
static jv
names_in(const char *task)
{
	jv names = jv_object();

	for (const char *end = task; *task; task = end > task ? end : task + 1) {
		bool odd = false;

		for (end = task; is_word_character(*end); end++)
			odd |= *end == '_' || (end > task && isupper((unsigned char)*end));
		if (end > task && (odd || *end == '(' || *end == '`')) {
			AUTO_FREE char *name = xformat("%.*s", (int)(end - task), task);

			json_set(&names, name, jv_true());
		}
	}
	return names;
}

/* An unpaired fence at a line's end means that Markdown missed where the block stops. */
static bool
overran_its_fence(const char *code)
{
	int fences = 0;

	for (const char *at = code; (at = strstr(at, "```")); at += strspn(at, "`"))
		fences++;
	return fences % 2 && strstr(code, "```\n");
}

/* 0 if the block cannot be the program; else higher for defining what the task names. */
static int
rank(const struct search *search, jv block)
{
	const char *tag = json_string(block, "tag"), *code = json_string(block, "text");
	bool tagged = language_is_tag(search->language, tag), answers = false;

	if (text_is_blank(code) || text_starts(code, ">>> ") || text_starts(code, "$ ") ||
	    overran_its_fence(code) ||
	    (!tagged && (*tag || !language_first_code(search->language, code))))
		return 0;

	JSON_AUTO jv defined = language_definitions(search->language, code);

	JSON_EACH (name, defined)
		answers |= json_has(search->wanted, "")
		    ? json_has(json_key(search->wanted, json_string(name.value, "")), "")
		    : strncasecmp(json_string(name.value, ""), "test", 4) == 0;
	return 1 + tagged + 2 * answers;
}

/* Of the best blocks the last, as a correction follows its draft, unless it is a mere fragment. */
static jv
best_block(const struct search *search, jv blocks)
{
	JSON_AUTO jv best = jv_array();
	int best_rank = 1, longest = 0;
	jv chosen = jv_null();

	JSON_EACH (block, blocks) {
		int own = rank(search, block.value),
		    len = json_length(json_at(block.value, "text"));

		if (own > best_rank) {
			json_release(&best);
			best_rank = own;
			longest = 0;
		}
		if (own == best_rank) {
			json_push(&best, jv_copy(json_at(block.value, "text")));
			longest = len > longest ? len : longest;
		}
	}
	JSON_EACH (text, best)
		if (json_length(text.value) >= longest * 0.6)
			chosen = text.value;
	return jv_copy(chosen);
}

/* Null if the text has none. */
static jv
fenced_code(const struct search *search, const char *text)
{
	for (int loose = 0; loose <= 1; loose++) {
		JSON_AUTO jv blocks = answer_blocks(text, loose), code = best_block(search, blocks);

		if (json_has(code, ""))
			return json_take(&code);
	}
	return jv_null();
}

static void
add_lines(struct buf *out, const char *text)
{
	buf_format(out, "%s%s", text, *text && text[strlen(text) - 1] != '\n' ? "\n" : "");
}

static bool
take_verbatim(const struct search *search, const char *text, size_t prose_len, const char *code)
{
	AUTO_FREE char *prefix = text_trim(text, prose_len);
	BUF_AUTO struct buf imports = { 0 };

	language_imports(search->language, code, &imports);
	add_lines(search->program, code);
	json_replace(search->solution,
	    json_object("prefix", json_text(prefix), "imports", json_text(buf_string(&imports)),
	        "code", json_text(code)));
	return true;
}

/* Models also fence the code inside a field, or give its lines as an array. */
static jv
field_text(const struct search *search, jv field)
{
	const char *text = json_string(field, "");
	BUF_AUTO struct buf lines = { 0 };

	if (text_starts(text + strspn(text, " \n"), "```")) {
		JSON_AUTO jv code = fenced_code(search, text);

		return json_text(json_string(code, ""));
	}
	buf_add_string(&lines, text);
	JSON_EACH (line, field)
		buf_format(&lines, "%s%s", line.index ? "\n" : "", json_string(line.value, ""));
	return json_text(lines.data);
}

static bool
take_structured(const struct search *search, jv object)
{
	JSON_AUTO jv imports = field_text(search, json_at(object, "imports"));
	JSON_AUTO jv code = field_text(search, json_at(object, "code"));

	if (text_is_blank(json_string(code, "")))
		return false;
	if (!text_is_blank(json_string(imports, "")))
		add_lines(search->program, json_string(imports, ""));
	add_lines(search->program, json_string(code, ""));
	json_replace(search->solution,
	    json_object("prefix", json_text(json_string(object, "prefix")), "imports",
	        json_take(&imports), "code", json_take(&code)));
	return true;
}

/* JSON that is in a fence, or follows prose, as opposed to a literal in the middle of bare code. */
static bool
take_embedded(const struct search *search, const char *text, const char *bare)
{
	JSON_AUTO jv objects = answer_objects(text, "code");

	if (json_length(objects) == 0 || (bare && bare < strchr(text, '{') && !strstr(text, "```")))
		return false;
	return take_structured(search, json_item(objects, json_length(objects) - 1));
}

static bool
take_any(const struct search *search, const char *text)
{
	JSON_AUTO jv fenced = jv_null();
	const char *start = text + strspn(text, " \t\r\n"), *fence = strstr(text, "```");
	const char *bare = language_first_code(search->language, text);

	/* JSON that is malformed or empty must not be taken for bare code. */
	if (*start == '{' && start[1 + strspn(start + 1, " \t\r\n")] == '"')
		return take_embedded(search, text, NULL);
	fenced = fenced_code(search, text);
	if (json_has(fenced, "") && *json_string(fenced, "") != '{')
		return take_verbatim(
		    search, text, fence ? (size_t)(fence - text) : 0, json_string(fenced, ""));
	if (take_embedded(search, text, bare))
		return true;
	/* A fence that starts a line belongs to another language; elsewhere it is part of the code.
	 */
	if (!bare || text_starts(start, "```") || strstr(text, "\n```"))
		return false;
	return take_verbatim(search, text, bare - text, bare);
}

int
solution_extract(const char *reply, const char *task, const struct language *language, jv *solution,
    struct buf *program, struct error *err)
{
	JSON_AUTO jv whole = jv_null(), wanted = task ? names_in(task) : jv_null();
	const struct search search = { language, wanted, solution, program };

	/* JSON first, since its code may hold a thinking tag. */
	const char *answer = json_parse(reply, strlen(reply), &whole, NULL) == 0
	    ? reply
	    : answer_after_thinking(reply);

	if (!answer)
		return fail(
		    err, "reply_cut_off", "the reply ended while the model was still thinking");
	if (take_any(&search, answer))
		return 0;
	if (text_is_blank(answer))
		return fail(err, "no_code", "the reply is empty");
	return fail(err, "no_code", "the reply holds no %s code: %.300s", language->name,
	    answer + strspn(answer, " \t\r\n"));
}
