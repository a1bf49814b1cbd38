#include "llm/answer/answer.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "llm/answer/loose.h"
#include "llm/answer/thinking.h"

/* Text after an unclosed block, object or tag is read again.  These limits keep the time linear. */
#define READINGS 8
#define SPARE_BYTES (8 << 20)

struct reader {
	struct answer *answer;
	const struct language *language;
	const char *at, *line; /* line is the start of this line, or of the prose in it */
	const char *first;     /* the first byte that is not blank */
	struct buf prose;
	int wrappers; /* open fences that hold Markdown or JSON, and so count as prose */
	long long allowance;
};

static void
jump(struct reader *reader, const char *to)
{
	reader->at = reader->line = to;
}

static void
take_prose(struct reader *reader, size_t len)
{
	buf_add(&reader->prose, reader->at, len);
	reader->at += len;
	if (reader->at[-1] == '\n')
		reader->line = reader->at;
}

static struct part *
add_part(struct reader *reader, enum part_kind kind, const char *end)
{
	struct answer *answer = reader->answer;

	/* The array doubles whenever its length reaches a power of two. */
	if (!(answer->count & (answer->count - 1)))
		answer->parts =
		    xrealloc(answer->parts, (2 * answer->count + 1) * sizeof(struct part));
	answer->parts[answer->count] = (struct part){ kind,
		xformat("%s", buf_string(&reader->prose)), reader->at, end, jv_null() };
	buf_release(&reader->prose);
	jump(reader, end);
	return &answer->parts[answer->count++];
}

static bool
read_object(struct reader *reader, const char *start, jv *object, const char **end)
{
	bool whole = loose_read(start, object, end);

	reader->allowance -= *end - start;
	return whole;
}

static bool
take_object(struct reader *reader)
{
	JSON_AUTO jv object = jv_null();
	const char *end;

	if (!loose_starts_object(reader->at))
		return false;
	if (read_object(reader, reader->at, &object, &end))
		add_part(reader, PART_OBJECT, end)->object = json_take(&object);
	else if (!memchr(end, '\n', strnlen(end, 80)) && strnlen(end, 80) < 80)
		add_part(reader, PART_OPEN_OBJECT, reader->at + 1)->object = json_take(&object);
	else
		return false;
	return true;
}

/* Models put the JSON answer under any tag, even that of the program's language. */
static bool
is_wrapper(struct reader *reader, const struct block *block)
{
	JSON_AUTO jv object = jv_null();
	const char *start = block->body + strspn(block->body, " \t\n["), *end;

	if (block->kind == BLOCK_BARE || !loose_starts_object(start))
		return block->kind == BLOCK_MARKDOWN;
	if (block->kind != BLOCK_OURS)
		return true;
	read_object(reader, start, &object, &end);
	return json_has(object, "code");
}

static bool
take_block(struct reader *reader)
{
	struct block block;
	const char *first = reader->at + (reader->at == reader->line ? strspn(reader->at, " ") : 0);

	if (!reader->language || (first > reader->at && fence_length(first)) ||
	    !block_opens(reader->language, reader->line, reader->at, &block))
		return false;

	bool wraps = is_wrapper(reader, &block);

	if (wraps || (block.kind == BLOCK_UNTAGGED && reader->wrappers)) {
		reader->wrappers += wraps ? 1 : -1;
		take_prose(reader, block.body - reader->at);
		return true;
	}
	block_read(reader->language, &block);
	reader->allowance -= block.seen - reader->at;
	if (block.end == reader->at) {
		buf_release(&block.code);
		return false;
	}
	add_part(reader, PART_BLOCK, block.end)->block = block;
	return true;
}

static int
step(struct reader *reader, struct error *err)
{
	const char *seen,
	    *after = thinking_skip(reader->line, reader->at, reader->at == reader->first, &seen);
	size_t len = thinking_closes(reader->line, reader->at);

	reader->allowance -= seen - reader->at;
	if (!after)
		return fail(
		    err, "reply_cut_off", "the reply ended while the model was still thinking");
	if (reader->allowance < 0)
		return fail(err, "no_code", "the reply opens too much that it never closes");
	if (after > reader->at) {
		jump(reader, after);
	} else if (len) {
		add_part(reader, PART_END, reader->at + len);
		reader->wrappers = 0;
	} else if (!take_object(reader) && !take_block(reader)) {
		len = fence_length(reader->at);
		reader->allowance -= len ? reader->at - reader->line : 0;
		take_prose(reader, len ? len : 1);
	}
	return 0;
}

int
answer_read(
    struct answer *answer, const char *reply, const struct language *language, struct error *err)
{
	JSON_AUTO jv whole = jv_null();
	struct reader reader = { answer, language };
	int status = 0;

	/* Some servers encode the answer once more. */
	if (*reply == '"' && json_parse(reply, strlen(reply), &whole, NULL) == 0)
		reply = json_string(whole, "");
	reply += text_starts(reply, TEXT_BOM) ? strlen(TEXT_BOM) : 0;
	for (const char *end; (end = strstr(reply, "\r\n")); reply = end + 1)
		buf_add(&answer->text, reply, end - reply);
	buf_add_string(&answer->text, reply);
	reader.first = answer->text.data + strspn(answer->text.data, " \t\n");
	reader.allowance = READINGS * (long long)answer->text.len + SPARE_BYTES;
	for (jump(&reader, answer->text.data); *reader.at && status == 0;)
		status = step(&reader, err);
	add_part(&reader, PART_END, reader.at);
	return status;
}

void
answer_release(struct answer *answer)
{
	for (size_t i = 0; i < answer->count; i++) {
		free(answer->parts[i].lead);
		json_release(&answer->parts[i].object);
		buf_release(&answer->parts[i].block.code);
	}
	free(answer->parts);
	buf_release(&answer->text);
}

struct section
answer_before(const struct answer *answer, struct section section)
{
	section.end = --section.first;
	while (section.first > answer->parts && section.first[-1].kind != PART_END)
		section.first--;
	return section;
}

struct section
answer_last(const struct answer *answer)
{
	struct section last =
	    answer_before(answer, (struct section){ answer->parts + answer->count });

	while (
	    last.first > answer->parts && last.first == last.end && text_is_blank(last.end->lead))
		last = answer_before(answer, last);
	return last;
}

char *
part_introduction(const struct part *part)
{
	const char *last = "";

	for (const char *line = part->lead; *line; line += line_length(line)) {
		const char *first = line + strspn(line, " \t");

		if (!strchr("\n", *first) && !fence_length(first))
			last = first;
	}
	return text_trim(last, line_length(last));
}
