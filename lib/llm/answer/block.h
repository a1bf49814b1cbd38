/* Finds where a code block starts and ends.  Markdown's rules fail if a string holds a fence. */
#pragma once
#include "lang/language.h"

enum block_kind {
	BLOCK_BARE,     /* code with no fence */
	BLOCK_UNTAGGED, /* a fence that names no language */
	BLOCK_OURS,
	BLOCK_FOREIGN,
	BLOCK_MARKDOWN, /* a fence around more of the answer */
};

struct block {
	enum block_kind kind;
	const char *body; /* after the opening fence */
	char mark;        /* the fence's character */
	size_t marks, indent;
	bool quoted; /* its lines start with > */

	/* The results of block_read(). */
	struct buf code;
	const char *end, *seen; /* seen is how far it had to look */
	bool closed;
};

/* Whether a block opens here.  line is the start of this line, or of the prose in it. */
bool block_opens(const struct language *, const char *line, const char *at, struct block *block);
void block_read(const struct language *language, struct block *block);
/* Returns the length of the fence here, or 0. */
size_t fence_length(const char *at);
