#include "record/input.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"

/* Skipping an oversized record stops after this many bytes, since it may have no end. */
#define SKIP_LIMIT (4LL * RECORD_LIMIT)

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

static void
inspect_numbers(jv value)
{
	if (json_is(value, JSON_NUMBER))
		warn_if_rounded(json_number(value, ""));
	JSON_EACH (each, value)
		inspect_numbers(each.value);
	JSON_EACH_KEY (each, value)
		inspect_numbers(each.value);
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

/*
 * Moves `fed` past the next run of whole characters and escapes.  Returns the length of that run,
 * or 0 at the end of the input.
 */
static int
take_run(struct input *input, struct error *err)
{
	for (;;) {
		char *next = input->bytes.data + input->fed;
		size_t left = input->bytes.len - input->fed;
		/* Check the bytes here, because libjq would silently replace invalid ones. */
		size_t valid = text_valid_len(next, strnlen(next, left));
		size_t len = json_mend_surrogates(next, valid, valid == left && !input->ended);

		if (len > 0 || (left == 0 && input->ended)) {
			for (size_t i = 0; i < len; i++)
				input->line += next[i] == '\n';
			input->fed += len;
			return (int)len;
		}
		if (left - valid >= 4 || input->ended)
			return fail(err, "invalid_json",
			    "the input is not UTF-8 text at line %lld; save it as UTF-8",
			    input->line + 1);
		if (read_more(input, err) < 0)
			return -1;
	}
}

/* Returns the last len bytes of the latest run. */
static char *
run_end(const struct input *input, size_t len)
{
	return input->bytes.data + input->fed - len;
}

static int
feed(struct input *input, struct error *err)
{
	int len = take_run(input, err);

	if (len >= 0)
		jv_parser_set_buf(input->parser, run_end(input, len), len, len > 0);
	return len;
}

/* Blanks the byte order marks that `cat` leaves between files.  Returns the size of the gap. */
static size_t
skip_gap(struct input *input, size_t unparsed)
{
	char *start = run_end(input, unparsed), *at = start;

	for (;;) {
		at += strspn(at, " \t\r\n");
		if (at + 3 > start + unparsed || memcmp(at, TEXT_BOM, 3) != 0)
			return at < start + unparsed ? (size_t)(at - start) : unparsed;
		memset(at, ' ', 3);
	}
}

/*
 * Starts a new parser on the rest of the run.  It is first fed newlines, so that its messages have
 * the right line numbers.
 */
static void
restart_parser(struct input *input, size_t rest)
{
	long long line = input->line;

	for (size_t i = 0; i < rest; i++)
		line -= run_end(input, rest)[i] == '\n';
	jv_parser_free(input->parser);
	input->parser = jv_parser_new(0);
	for (; line > 0; line--) {
		jv_parser_set_buf(input->parser, "\n", 1, true);
		jv_free(jv_parser_next(input->parser));
	}
	jv_parser_set_buf(input->parser, run_end(input, rest), (int)rest, true);
}

/* Skips to the end of an oversized record, so that the next one can be read.  Returns -1. */
static int
skip_record(struct input *input, size_t rest, struct error *err)
{
	struct record_scan *scan = &input->scan;

	for (int len; scan->depth > 0 && scan->size <= SKIP_LIMIT;) {
		if ((len = rest ? (int)rest : take_run(input, err)) <= 0)
			break;
		rest = len - record_scan(scan, run_end(input, len), len);
	}
	input->broken = !scan->closed;
	restart_parser(input, rest);
	return record_refuse(scan->excess, err);
}

static int
parse_next(struct input *input, jv *value, struct error *err)
{
	struct record_scan *scan = &input->scan;

	for (;;) {
		if (jv_parser_remaining(input->parser) == 0 && feed(input, err) < 0)
			break;

		size_t before = jv_parser_remaining(input->parser);
		size_t rest = before - (before && !scan->size ? skip_gap(input, before) : 0);
		JSON_AUTO jv parsed = jv_parser_next(input->parser);
		JSON_AUTO jv message =
		    jv_is_valid(parsed) ? jv_null() : jv_invalid_get_msg(jv_copy(parsed));
		const char *complaint = json_string(message, "");
		size_t unparsed = *complaint ? 0 : jv_parser_remaining(input->parser);

		rest -= record_scan(scan, run_end(input, rest), rest - unparsed);
		if (text_starts(complaint, "Exceeds depth limit"))
			scan->excess = RECORD_TOO_DEEP;
		if (scan->excess)
			return skip_record(input, rest, err);
		if (*complaint) {
			error_set(err, "invalid_json",
			    "malformed JSON: %s; the input must be JSON objects", complaint);
			break;
		}
		if (jv_is_valid(parsed)) {
			inspect_numbers(parsed);
			json_replace(value, json_take(&parsed));
			return 1;
		}
		if (before == 0 && input->ended)
			return 0;
	}
	input->broken = true;
	return -1;
}

int
input_next(struct input *input, jv *value, struct error *err)
{
	if (!input->parser) {
		input->parser = jv_parser_new(0);
		buf_add(&input->bytes, "", 0);
	}

	int got = input->broken ? 0 : parse_next(input, value, err);

	if (got < 0)
		json_replace(value, record_scan_salvage(&input->scan));
	/* A bare word ends only with the next byte, which may have begun another value. */
	if (got <= 0 || input->scan.closed || (!input->scan.depth && !input->scan.in_string))
		record_scan_release(&input->scan);
	return got;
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
	record_scan_release(&input->scan);
}
