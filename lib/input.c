#include "input.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os.h"
#include "text.h"

static int
too_deep(struct error *err)
{
	return fail(err, "too_large", "the record's nesting passes the limit of %d", NESTING_LIMIT);
}

/* libjq 1.6 keeps numbers as doubles, which silently changes a 64-bit id. */
static void
warn_if_rounded(double number)
{
	static bool checked;
	BUF_AUTO struct buf printed = { 0 };
	JSON_AUTO jv probe = jv_null();

	if (checked || !(fabs(number) >= 0x1p53 && fabs(number) <= 0x1p64))
		return;
	checked = true;
	json_parse("9007199254740993", 16, &probe, NULL);
	json_dump(&printed, probe);
	if (strcmp(buf_string(&printed), "9007199254740993") != 0)
		say("warning: this libjq rounds integers above 2^53; write them as strings");
}

static int
inspect(jv value, int depth, struct error *err)
{
	if (json_is(value, JSON_NUMBER))
		warn_if_rounded(json_number(value, ""));
	if (depth > NESTING_LIMIT && json_is(value, JSON_ARRAY | JSON_OBJECT))
		return too_deep(err);
	JSON_EACH (each, value)
		if (inspect(each.value, depth + 1, err) < 0)
			return -1;
	JSON_EACH_KEY (each, value)
		if (inspect(each.value, depth + 1, err) < 0)
			return -1;
	return 0;
}

static int
read_more(struct input *input, struct error *err)
{
	ssize_t got;

	buf_drop_front(&input->bytes, input->fed);
	input->fed = 0;
	while ((got = read_some(input->fd, &input->bytes)) < 0 && errno == EAGAIN)
		poll(&(struct pollfd){ input->fd, POLLIN, 0 }, 1, -1);
	input->ended = got == 0;
	return got < 0 ? fail_errno(err, "cannot read the input") : 0;
}

/* Gives the parser the next run of whole characters and escapes, or the end of the input. */
static int
feed(struct input *input, struct error *err)
{
	for (;;) {
		char *next = input->bytes.data + input->fed;
		size_t left = input->bytes.len - input->fed;
		/* libjq would replace bad bytes without a word. */
		size_t valid = text_valid_len(next, strnlen(next, left));
		size_t len = json_mend_surrogates(next, valid, valid == left && !input->ended);

		if (len > 0 || (left == 0 && input->ended)) {
			for (size_t i = 0; i < len; i++)
				input->line += next[i] == '\n';
			jv_parser_set_buf(input->parser, next, (int)len, len > 0);
			input->fed += len;
			return 0;
		}
		if (left - valid >= 4 || input->ended)
			return fail(err, "invalid_json",
			    "the input is not UTF-8 text at line %lld; save it as UTF-8",
			    input->line + 1);
		if (read_more(input, err) < 0)
			return -1;
	}
}

/* Blanks the byte order marks that `cat` leaves between files.  Returns the size of the gap. */
static size_t
skip_gap(struct input *input, size_t unparsed)
{
	char *start = input->bytes.data + input->fed - unparsed, *at = start;

	for (;;) {
		at += strspn(at, " \t\r\n");
		if (at + 3 > start + unparsed || memcmp(at, TEXT_BOM, 3) != 0)
			return at < start + unparsed ? (size_t)(at - start) : unparsed;
		memset(at, ' ', 3);
	}
}

static int
malformed(jv invalid, struct error *err)
{
	JSON_AUTO jv message = jv_invalid_get_msg(jv_copy(invalid));

	if (text_starts(json_string(message, ""), "Exceeds depth limit"))
		return too_deep(err);
	return fail(err, "invalid_json", "malformed JSON: %s; the input must be JSON objects",
	    json_string(message, ""));
}

int
input_next(struct input *input, jv *value, struct error *err)
{
	if (!input->parser) {
		input->parser = jv_parser_new(0);
		buf_add(&input->bytes, "", 0);
	}
	for (;;) {
		if (jv_parser_remaining(input->parser) == 0 && feed(input, err) < 0)
			return -1;

		size_t before = jv_parser_remaining(input->parser);
		size_t gap = before && !input->size ? skip_gap(input, before) : 0;
		JSON_AUTO jv parsed = jv_parser_next(input->parser);

		if (!jv_is_valid(parsed) && jv_invalid_has_msg(jv_copy(parsed)))
			return malformed(parsed, err);
		input->size += before - gap - jv_parser_remaining(input->parser);
		if (input->size > RECORD_LIMIT)
			return fail(err, "too_large",
			    "a record passes the limit of 64 MiB; send large files with sbx-put PATH");
		if (jv_is_valid(parsed)) {
			input->size = 0;
			json_replace(value, json_take(&parsed));
			return inspect(*value, 1, err) < 0 ? -1 : 1;
		}
		if (before == 0 && input->ended)
			return 0;
	}
}

double
input_fraction(const struct input *input)
{
	size_t ahead = input->bytes.len - input->fed + jv_parser_remaining(input->parser);
	struct stat file;

	if (fstat(input->fd, &file) < 0 || !S_ISREG(file.st_mode) || !file.st_size)
		return 0;
	return (double)(lseek(input->fd, 0, SEEK_CUR) - (off_t)ahead) / (double)file.st_size;
}

void
input_release(struct input *input)
{
	if (input->parser)
		jv_parser_free(input->parser);
	input->parser = NULL;
	buf_release(&input->bytes);
}
