#include "check/compare.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/os.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define EXACT_DIGITS 15 /* A double holds every whole number of so many digits. */
#define SHOWN 60        /* bytes of a token in a description */

static const char *
after_sign(const char *text)
{
	return text + (*text == '-' || *text == '+');
}

/* strtod() alone would also take nan, inf and hexadecimal numbers. */
static bool
parse_decimal(const char *text, size_t len, double *value)
{
	char *end;

	if (!len || strspn(text, DIGITS "+-.eE") != len)
		return false;
	*value = strtod(text, &end);
	return end == text + len && isfinite(*value);
}

int
compare_parse_rule(const char *text, struct compare_rule *rule)
{
	*rule =
	    (struct compare_rule){ strcmp(text, "exact") == 0 ? COMPARE_EXACT : COMPARE_TOKENS };
	if (rule->kind == COMPARE_EXACT || strcmp(text, "tokens") == 0)
		return 0;
	rule->kind = COMPARE_NUMBERS;
	return parse_decimal(text, strlen(text), &rule->tolerance) && rule->tolerance >= 0 ? 0 : -1;
}

/* Returns a whole number's digits without leading zeros, or NULL for any other number. */
static const char *
whole_digits(const char *number)
{
	const char *digits = after_sign(number);

	return digits[strspn(digits, DIGITS)] ? NULL : digits + strspn(digits, "0");
}

static bool
is_close(const struct compare_token *expected, const struct compare_token *got, double tolerance)
{
	double wanted, given;

	if (!parse_decimal(expected->text, expected->len, &wanted) ||
	    !parse_decimal(got->text, got->len, &given))
		return false;

	const char *whole = whole_digits(expected->text), *other = whole_digits(got->text);

	/* A relative tolerance would let a large count be off by thousands. */
	if (whole && (other || strlen(whole) > EXACT_DIGITS))
		return other && strcmp(whole, other) == 0 && wanted == given;
	/* The last factor keeps rounding from rejecting a number that is just at the limit. */
	return fabs(wanted - given) / MAX(1, fabs(wanted)) <= tolerance * (1 + 1e-9);
}

/* Reads until so many bytes of the answer are at hand.  Returns false if it ends first. */
static bool
has_ahead(struct comparison *c, size_t count)
{
	for (ssize_t got = 1; c->left < count && c->fd >= 0 && !c->read_error && got > 0;) {
		buf_drop_front(&c->read, c->read.len - c->left);
		if ((got = read_some(c->fd, &c->read)) < 0)
			c->read_error = errno;
		c->answer = c->read.data;
		c->left = c->read.len;
	}
	return c->left >= count;
}

static int
peek(struct comparison *c)
{
	return c->left || has_ahead(c, 1) ? (unsigned char)*c->answer : EOF;
}

static void
skip(struct comparison *c, size_t count)
{
	c->answer += count;
	c->left -= count;
}

/* Whether the answer is a file that goes on with this text. */
static bool
file_has(struct comparison *c, const char *text)
{
	return c->fd >= 0 && has_ahead(c, strlen(text)) &&
	    memcmp(c->answer, text, strlen(text)) == 0;
}

static void
start(struct comparison *c)
{
	if (!c->started && file_has(c, TEXT_BOM))
		skip(c, strlen(TEXT_BOM));
	c->started = true;
}

static bool
is_space(int byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool
token_goes_on(struct comparison *c)
{
	int byte = peek(c);

	return byte != EOF && !is_space(byte);
}

/* Compares `got` with the answer's next piece.  `more` says that the output's token goes on. */
static void
compare_piece(struct comparison *c, bool more)
{
	struct compare_token *expected = &c->expected, *got = &c->got;

	while (!c->continued && is_space(peek(c)))
		skip(c, 1);
	for (expected->len = 0; expected->len < COMPARE_PIECE && token_goes_on(c); skip(c, 1))
		expected->text[expected->len++] = *c->answer;
	expected->text[expected->len] = got->text[got->len] = '\0';

	bool same = expected->len == got->len && memcmp(expected->text, got->text, got->len) == 0;

	if (!same && c->rule.kind == COMPARE_NUMBERS && !c->continued && !more)
		same = is_close(expected, got, c->rule.tolerance);
	if ((c->differs = !same || more != token_goes_on(c)))
		return;
	got->len = 0;
	c->continued = more;
	c->column += !more;
}

static void
add_to_tokens(struct comparison *c, char byte)
{
	bool space = is_space(byte);

	if (space ? c->got.len > 0 : c->got.len == COMPARE_PIECE)
		compare_piece(c, !space);
	if (!space && !c->differs)
		c->got.text[c->got.len++] = byte;
}

/* Either byte may be EOF. */
static void
compare_byte(struct comparison *c, int got)
{
	if (got == '\n' && file_has(c, "\r\n"))
		skip(c, 1);

	int expected = peek(c);
	/* An editor may have left out the file's last newline. */
	bool forgiven = expected == EOF && got == '\n' && c->fd >= 0 && c->line_is_open;

	if (expected != got && !forgiven) {
		c->differs = true;
		c->expected = (struct compare_token){ { (char)expected }, expected != EOF };
		c->got = (struct compare_token){ { (char)got }, got != EOF };
		return;
	}
	if (expected != EOF)
		skip(c, 1);
	c->line_is_open = got != '\n';
	c->column++;
}

void
compare_add(struct comparison *c, const char *output, size_t len)
{
	start(c);
	for (size_t i = 0; i < len && !c->differs; i++) {
		if (c->rule.kind == COMPARE_EXACT)
			compare_byte(c, (unsigned char)output[i]);
		else
			add_to_tokens(c, output[i]);
		if (output[i] == '\n' && !c->differs) {
			c->line++;
			c->column = 0;
		}
	}
}

int
compare_end(struct comparison *c)
{
	start(c);
	if (!c->differs && c->got.len)
		compare_piece(c, false);
	if (!c->differs && c->rule.kind == COMPARE_EXACT)
		compare_byte(c, EOF);
	else if (!c->differs)
		compare_piece(c, false);
	errno = c->read_error;
	return errno ? -1 : 0;
}

static void
describe_token(const struct compare_token *token, size_t from, struct buf *out)
{
	size_t len = MIN(token->len - from, SHOWN);
	bool is_text = text_valid_len(token->text + from, len) == len;

	if (!token->len) {
		buf_add_string(out, "the end of the output");
		return;
	}
	buf_add_string(out, from ? "\"..." : "\"");
	for (const char *at = token->text + from; at < token->text + from + len; at++) {
		unsigned char byte = *at;

		if (byte == '\n' || byte == '\r' || byte == '\t')
			buf_add_string(out, byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t");
		else if (byte < ' ' || byte == 127 || (byte > 127 && !is_text))
			buf_format(out, "\\x%02x", byte);
		else
			buf_add(out, at, 1);
	}
	buf_add_string(out, from + len < token->len ? "...\"" : "\"");
}

void
compare_describe(const struct comparison *c, struct buf *out)
{
	size_t same = 0;

	while (
	    same < MIN(c->expected.len, c->got.len) && c->expected.text[same] == c->got.text[same])
		same++;

	size_t from = same < SHOWN ? 0 : same - SHOWN / 2;

	buf_format(out, "line %lld, %s %lld: expected ", c->line + 1,
	    c->rule.kind == COMPARE_EXACT ? "byte" : "token", c->column + 1);
	describe_token(&c->expected, from, out);
	buf_add_string(out, " but got ");
	describe_token(&c->got, from, out);
}

void
compare_release(struct comparison *c)
{
	buf_release(&c->read);
}
