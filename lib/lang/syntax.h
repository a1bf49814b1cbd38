/*
 * Finds a language's strings, comments and brackets, using "syntax" in languages.json.  The lexer
 * writes a mask, which is a copy of the code with each byte of a string or comment replaced by a
 * marker.  A search of the mask therefore finds only real code.
 */
#pragma once
#include <regex.h>

#include "json/json.h"

#define MASK_STRING '"'
#define MASK_COMMENT '\1'
#define MASK_BREAK '\2' /* a newline inside a one-line string; see lexer.stretch */
#define MASK_BLANKS " \t\r\n\1"

/* One kind of string or comment.  sbx-languages(7) describes the fields. */
struct span {
	const char *open, *close, *escape, *code_open, *code_close;
	regex_t *after, *then;
	bool comment, lines, nests, heredoc, doubles;
};

struct syntax {
	struct span *spans;
	int span_count;
	struct bracket {
		const char *open, *close;
	} * brackets;
	int bracket_count;
	const char *escape;
	bool described;   /* false if it is only our guess at a language that has no "syntax" */
	bool starts[256]; /* the bytes with which any of these begins */
};

/* The syntax borrows from the description, which may be null.  `what` names it in messages. */
int syntax_load(struct syntax *syntax, jv description, const char *what, struct error *err);
void syntax_release(struct syntax *syntax);

/* Initialise it to { syntax }. */
struct lexer {
	const struct syntax *syntax;
	bool stretch; /* lets one-line strings go on over lines */
	struct open_span {
		const struct span *span;
		char close[48];
		int depth;
		bool in_code; /* as in ${...} */
	} open[16], heredocs[4];
	int open_count, heredoc_count;
	long brackets;    /* how many are open */
	long cut_strings; /* one-line strings that met their line's end */
	bool continued;   /* the last line ended in an escape */
};

/* Reads one line, with its newline if it has one, and writes len bytes of mask. */
void lexer_line(struct lexer *lexer, const char *line, size_t len, char *mask);
/* Reads a whole text, and returns its mask for the caller to free. */
char *lexer_text(struct lexer *lexer, const char *text);
/* Whether the next line starts inside a string or comment, or continues the last. */
bool lexer_is_inside(const struct lexer *lexer);
/* Whether the next line starts outside all strings, comments and brackets. */
bool lexer_is_at_top(const struct lexer *lexer);

/* Returns the line's length, including its newline if it has one. */
size_t line_length(const char *line);
bool is_word_byte(char byte);
