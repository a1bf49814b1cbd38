#include "llm/answer/solution.h"

#include <string.h>

#include "base/text.h"
#include "lang/escapes.h"
#include "lang/imports.h"
#include "lang/layout.h"
#include "lang/pieces.h"
#include "llm/answer/loose.h"
#include "llm/answer/program.h"

#define MAX_WRAPPINGS 3

struct search {
	const struct language *language;
	const char *task;
	jv *solution;
	struct buf *program;
};

/* Returns the object that has "code".  It may be nested, even inside a tool call's string. */
static jv
unwrap(jv value, int depth)
{
	JSON_AUTO jv parsed = jv_null(), found = jv_null();
	const char *end;

	if (loose_starts_object(json_string(value, "")) &&
	    loose_read(json_string(value, ""), &parsed, &end))
		value = parsed;
	if (json_has(value, "code"))
		return jv_copy(value);
	JSON_EACH_KEY (each, value)
		if (depth < MAX_WRAPPINGS && !json_has(found, ""))
			found = unwrap(each.value, depth + 1);
	return json_take(&found);
}

/* Whether the text starts with a fence, or has one outside its strings and comments. */
static bool
is_fenced(const struct language *language, const char *text)
{
	AUTO_FREE char *mask = lexer_text(&(struct lexer){ &language->syntax }, text);

	return fence_length(text + strspn(text, " \n")) ||
	    (language->syntax.described && strstr(mask, "```"));
}

/* Models also fence the code inside a field, or give its lines as an array. */
static char *
field_text(const struct search *search, jv field)
{
	BUF_AUTO struct buf lines = { 0 }, code = { 0 };
	ANSWER_AUTO struct answer answer = { 0 };
	struct error ignored;

	buf_add_string(&lines, json_string(field, ""));
	JSON_EACH (line, field)
		buf_format(&lines, "%s%s", line.index ? "\n" : "", json_string(line.value, ""));
	if (!is_fenced(search->language, lines.data))
		return escapes_mend(search->language, lines.data);
	if (answer_read(&answer, lines.data, search->language, &ignored) == 0)
		program_choose(answer_last(&answer), search->task, search->language, &code);
	return xformat("%s", buf_string(&code));
}

static void
end_line(struct buf *text)
{
	if (text->data[text->len - 1] != '\n')
		buf_add_string(text, "\n");
}

/*
 * If the reply has a code block too, the object must clearly be the answer, and not just data that
 * has a "code" field.
 */
static bool
take_structured(const struct search *search, jv object, bool has_rival)
{
	AUTO_FREE char *given = field_text(search, json_at(object, "imports"));
	AUTO_FREE char *inner = layout_unwrap(search->language, given);
	AUTO_FREE char *imports = imports_spell_out(search->language, inner);
	AUTO_FREE char *code = field_text(search, json_at(object, "code"));

	if (text_is_blank(code) ||
	    (has_rival &&
	        !((json_has(object, "imports") || json_has(object, "prefix")) &&
	            program_has_code(search->language, code))))
		return false;
	buf_release(search->program);
	if (text_is_blank(imports)) {
		buf_add_string(search->program, code);
	} else {
		AUTO_FREE char *body = layout_unwrap(search->language, code);

		imports_join(search->language, imports, body, search->program);
	}
	layout_mend(search->language, search->program);
	end_line(search->program);
	json_replace(search->solution,
	    json_object("prefix", json_text(json_string(object, "prefix")), "imports",
	        json_text(imports), "code", json_text(code)));
	return true;
}

static void
take_verbatim(const struct search *search, const char *prose)
{
	AUTO_FREE char *prefix = text_trim(prose, strlen(prose));
	BUF_AUTO struct buf imports = { 0 };

	layout_mend(search->language, search->program);
	imports_find(search->language, search->program->data, &imports);
	json_replace(search->solution,
	    json_object("prefix", json_text(prefix), "imports", json_text(buf_string(&imports)),
	        "code", json_text(search->program->data)));
	end_line(search->program);
}

static bool
has_open_answer(struct section section)
{
	EACH_PART (part, section) {
		JSON_AUTO jv object =
		    part->kind == PART_OPEN_OBJECT ? unwrap(part->object, 0) : jv_null();

		if (json_has(object, ""))
			return true;
	}
	return false;
}

/* Returns 1 if the section holds the solution, 0 if it has no code, and -1 if it is unfinished. */
static int
take_section(const struct search *search, struct section section, struct error *err)
{
	if (has_open_answer(section))
		return fail(
		    err, "no_code", "the reply's JSON is malformed, or stops before its end");

	enum program_found found =
	    program_choose(section, search->task, search->language, search->program);

	for (const struct part *part = section.end; part > section.first;) {
		JSON_AUTO jv object = unwrap((--part)->object, 0);
		bool leads = part == section.first && text_is_blank(part->lead);

		if (json_has(object, "") &&
		    take_structured(search, object, found > PROGRAM_BARE && !leads))
			return 1;
	}
	if (found == PROGRAM_UNFINISHED)
		return fail(err, "reply_cut_off", "the reply ended in the middle of its code");
	if (found != PROGRAM_NONE)
		take_verbatim(search, section.first->lead);
	return found != PROGRAM_NONE;
}

/* Tells an answer from thinking, which usually has a long or hesitant lead-in. */
static bool
reads_as_answer(struct section section)
{
	AUTO_FREE char *lead = text_trim(section.first->lead, strlen(section.first->lead));

	return !strchr(lead, '\n') &&
	    !MENTIONS(lead, "let me", "let's", "okay", "maybe", "perhaps", "hmm", "wait",
	        "the user", "need to", "draft", "think");
}

/* Whether the later section's code only calls what the earlier one defines. */
static bool
is_usage_of(const struct search *search, struct section later, struct section earlier)
{
	BUF_AUTO struct buf first = { 0 }, second = { 0 };

	program_choose(earlier, search->task, search->language, &first);
	program_choose(later, search->task, search->language, &second);

	PIECE_AUTO struct piece program = piece_read(search->language, buf_string(&first));
	PIECE_AUTO struct piece usage = piece_read(search->language, buf_string(&second));

	return !json_length(usage.names.defines) &&
	    sets_meet(usage.names.needs, program.names.defines);
}

int
solution_extract(const char *reply, const char *task, const struct language *language, jv *solution,
    struct buf *program, struct error *err)
{
	const struct search search = { language, task, solution, program };
	ANSWER_AUTO struct answer answer = { 0 };

	if (answer_read(&answer, reply, language, err) < 0)
		return -1;

	struct section last = answer_last(&answer);
	struct section earlier = last.first > answer.parts ? answer_before(&answer, last) : last;
	/* Ignore a closing tag that has an answer before it, and only usage or remarks after. */
	bool may_stray = earlier.first < last.first && reads_as_answer(earlier);
	int taken =
	    may_stray && is_usage_of(&search, last, earlier) ? 0 : take_section(&search, last, err);

	if (!taken && may_stray)
		taken = take_section(&search, earlier, err);
	if (taken)
		return taken < 0 ? -1 : 0;
	if (last.first == last.end && text_is_blank(last.end->lead))
		return fail(err, "no_code", "the reply is empty");
	return fail(err, "no_code", "the reply holds no %s code: %.300s%.*s", language->name,
	    last.first->lead + strspn(last.first->lead, " \t\n"), last.first < last.end ? 300 : 0,
	    last.first->start);
}
