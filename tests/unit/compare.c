/*
 * Answers each line of stdin, and cuts every stream into random pieces.  Texts are in base64.
 *
 *     RULE file|string :ANSWER :OUTPUT     prints "same", or where they differ
 *     read file :TEXT :                    prints the text as a program would get it
 *
 * usage: compare SEED
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "check/cases.h"
#include "check/compare.h"

static size_t
piece_of(size_t left)
{
	size_t len = 1 + random() % (3 + left / 4);

	return MIN(len, left);
}

/* Each read of this socket returns one piece. */
static int
in_pieces(const struct buf *text)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair) < 0)
		err(1, "socketpair");
	for (size_t at = 0, len; at < text->len; at += len)
		if (send(pair[1], text->data + at, len = piece_of(text->len - at), MSG_DONTWAIT) <
		    0)
			err(1, "send");
	close(pair[1]);
	return pair[0];
}

static void
print_read(const struct buf *text)
{
	CASE_READER_AUTO struct case_reader reader = { in_pieces(text) };
	BUF_AUTO struct buf read = { 0 }, encoded = { 0 };

	while (case_read(&reader, &read) > 0)
		;
	base64_encode(&encoded, read.data, read.len);
	puts(buf_string(&encoded));
}

static void
print_compared(const char *rule, bool is_file, const struct buf *answer, const struct buf *output)
{
	FD_AUTO int fd = is_file ? in_pieces(answer) : -1;
	COMPARISON_AUTO struct comparison comparison = {
		.fd = fd, .answer = answer->data, .left = is_file ? 0 : answer->len
	};
	BUF_AUTO struct buf where = { 0 };

	if (compare_parse_rule(rule, &comparison.rule) < 0)
		errx(1, "'%s' is no rule", rule);
	for (size_t at = 0, len; at < output->len; at += len)
		compare_add(&comparison, output->data + at, len = piece_of(output->len - at));
	if (compare_end(&comparison) < 0)
		err(1, "read");
	if (comparison.differs)
		compare_describe(&comparison, &where);
	puts(comparison.differs ? where.data : "same");
}

int
main(int argc, char **argv)
{
	static char rule[32], kind[32], texts[2][65536];

	srandom(argc > 1 ? strtol(argv[1], NULL, 10) : 1);
	while (scanf("%31s %31s %65535s %65535s", rule, kind, texts[0], texts[1]) == 4) {
		BUF_AUTO struct buf answer = { 0 }, output = { 0 };

		if (base64_decode(&answer, texts[0] + 1) < 0 ||
		    base64_decode(&output, texts[1] + 1) < 0)
			errx(1, "malformed base64");
		if (strcmp(rule, "read") == 0)
			print_read(&answer);
		else
			print_compared(rule, strcmp(kind, "file") == 0, &answer, &output);
	}
	return 0;
}
