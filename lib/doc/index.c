/* Ranks passages with SQLite's FTS5, by BM25 over stemmed words. */
#include <ctype.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "base/os.h"
#include "base/text.h"
#include "doc/doc.h"
#include "record/input.h"

#define MAX_TERMS 60
/* 2000 passages fill any budget that a model could read. */
#define SELECT_BEST                                                                                \
	"select source, title, heading, text from passages where passages match ?1 order by bm25(passages, 0, 2, 3, 1) limit 2000"
#define SELECT_SCORES                                                                              \
	"select rowid, bm25(passages, 0, 2, 3, 1) as score from passages where passages match ?1 order by score"
#define SELECT_FIRST "select source, title, heading, text from passages limit 2000"

struct doc_index {
	sqlite3 *db;
};

static int
sqlite_failed(const struct doc_index *index, struct error *err)
{
	return fail(err, "io_error", "SQLite: %s", sqlite3_errmsg(index->db));
}

static void
finalize(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}

#define STATEMENT_AUTO __attribute__((cleanup(finalize)))

static int
begin_index(struct doc_index *index, sqlite3_stmt **insert, struct error *err)
{
	if (sqlite3_open(":memory:", &index->db) != SQLITE_OK ||
	    sqlite3_exec(index->db,
	        "create virtual table passages using fts5(source unindexed, title, heading, text, "
	        "tokenize = 'porter unicode61'); begin",
	        NULL, NULL, NULL) != SQLITE_OK ||
	    sqlite3_prepare_v2(index->db, "insert into passages values (?, ?, ?, ?)", -1, insert,
	        NULL) != SQLITE_OK)
		return sqlite_failed(index, err);
	return 0;
}

static int
add_page(const struct doc_index *index, sqlite3_stmt *insert, jv page, struct error *err)
{
	if (!json_is(json_at(page, "text"), JSON_STRING))
		return fail(
		    err, "invalid_record", "each page needs a 'text', as doc-crawl prints it");

	JSON_AUTO jv passages = doc_passages(json_string(page, "text"));

	JSON_EACH (passage, passages) {
		const char *columns[] = { json_string(page, "source"), json_string(page, "title"),
			json_string(passage.value, "heading"), json_string(passage.value, "text") };

		for (int i = 0; i < 4; i++)
			sqlite3_bind_text(insert, i + 1, columns[i], -1, SQLITE_STATIC);
		if (sqlite3_step(insert) != SQLITE_DONE || sqlite3_reset(insert) != SQLITE_OK)
			return sqlite_failed(index, err);
	}
	return 0;
}

int
doc_index_load(const char *pages_path, struct doc_index **made, struct error *err)
{
	struct doc_index *index = *made = xrealloc(NULL, sizeof *index);
	FD_AUTO int fd = open(pages_path, O_RDONLY | O_CLOEXEC);
	INPUT_AUTO struct input input = { .fd = fd };
	STATEMENT_AUTO sqlite3_stmt *insert = NULL;
	JSON_AUTO jv page = jv_null();
	int got, count = 0;

	index->db = NULL;
	if (fd < 0)
		return fail_errno(err, "cannot read '%s'", pages_path);
	if (begin_index(index, &insert, err) < 0)
		return -1;
	while (
	    (got = input_next(&input, &page, err)) > 0 && add_page(index, insert, page, err) == 0)
		count++;
	if (got != 0)
		return fail(err, err->code, "'%s': %s", pages_path, err->message);
	if (count == 0)
		return fail(
		    err, "empty_input", "'%s' holds no page; make it with doc-crawl", pages_path);
	return sqlite3_exec(index->db, "commit", NULL, NULL, NULL) == SQLITE_OK
	    ? 0
	    : sqlite_failed(index, err);
}

static bool
is_word_byte(char c)
{
	return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

/* Only the letters and digits of each word enter the query, in quotes, so none of it is syntax. */
static void
add_terms(struct buf *query, const char *text, bool with_numbers)
{
	static const char filler[] =
	    " a an and are as at be by can do does for from how i if in into is it its my of on "
	    "or that the this to use using what when which with ";

	for (int count = 0; *text && count < MAX_TERMS; text += *text != '\0') {
		BUF_AUTO struct buf word = { 0 };

		for (; is_word_byte(*text); text++)
			buf_add(&word, &(char){ (char)tolower((unsigned char)*text) }, 1);

		AUTO_FREE char *spaced = xformat(" %s ", buf_string(&word)),
		               *quoted = xformat("\"%s\"", buf_string(&word));

		if (word.len && word.len < 80 &&
		    (with_numbers || !isdigit((unsigned char)*word.data)) &&
		    !strstr(filler, spaced) && !strstr(buf_string(query), quoted)) {
			buf_format(query, "%s%s", query->len ? " OR " : "", quoted);
			count++;
		}
	}
}

static long long
characters(const char *text)
{
	return (long long)u8_mbsnlen((const uint8_t *)text, strlen(text));
}

/* A passage that does not fit is skipped.  If it is the best one, it is cut short instead. */
static void
fill(sqlite3_stmt *rows, long long room, jv *context)
{
	while (room > 0 && sqlite3_step(rows) == SQLITE_ROW) {
		const char *source = (const char *)sqlite3_column_text(rows, 0),
		           *page = (const char *)sqlite3_column_text(rows, 1);
		const char *heading = (const char *)sqlite3_column_text(rows, 2),
		           *text = (const char *)sqlite3_column_text(rows, 3);
		bool repeats = strstr(page, heading);
		AUTO_FREE char *title =
		    xformat("%s%s%s", page, repeats ? "" : ": ", repeats ? "" : heading);
		long long for_text = room - characters(source) - characters(title),
		          size = characters(text);
		size_t len = strlen(text);

		if (for_text <= 0 || (size > for_text && json_length(*context)))
			continue;
		if (size > for_text)
			len = text_valid_len(text, for_text);
		json_push(context,
		    json_object("source", json_text(source), "title", json_text(title), "text",
		        json_bytes(text, len)));
		room = for_text - size;
	}
}

int
doc_index_pick(struct doc_index *index, const char *task, const char *complaint, long long budget,
    jv *context, struct error *err)
{
	BUF_AUTO struct buf query = { 0 };

	add_terms(&query, task, true);
	/* Leave out the numbers in an error, since they are mostly line numbers. */
	add_terms(&query, complaint, false);
	/* If no word matches, as when the task is in another language, use the first pages. */
	for (int pass = query.len ? 0 : 1; pass < 2 && !json_length(*context); pass++) {
		STATEMENT_AUTO sqlite3_stmt *rows = NULL;

		if (sqlite3_prepare_v2(
		        index->db, pass ? SELECT_FIRST : SELECT_BEST, -1, &rows, NULL) != SQLITE_OK)
			return sqlite_failed(index, err);
		sqlite3_bind_text(rows, 1, buf_string(&query), -1, SQLITE_STATIC);
		fill(rows, budget, context);
		if (sqlite3_reset(rows) != SQLITE_OK)
			return sqlite_failed(index, err);
	}
	return 0;
}

static int
score_passages(struct doc_index *index, struct doc_passage *passages, size_t count,
    const char *terms, struct error *err)
{
	STATEMENT_AUTO sqlite3_stmt *insert = NULL, *rows = NULL;
	double best = 0;

	if (begin_index(index, &insert, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		sqlite3_bind_text(insert, 3, passages[i].heading, -1, SQLITE_STATIC);
		sqlite3_bind_text(insert, 4, passages[i].text, (int)passages[i].len, SQLITE_STATIC);
		if (sqlite3_step(insert) != SQLITE_DONE || sqlite3_reset(insert) != SQLITE_OK)
			return sqlite_failed(index, err);
	}
	if (sqlite3_prepare_v2(index->db, SELECT_SCORES, -1, &rows, NULL) != SQLITE_OK)
		return sqlite_failed(index, err);
	sqlite3_bind_text(rows, 1, terms, -1, SQLITE_STATIC);
	/* FTS5 gives a better match a lower number, and all are below zero. */
	while (sqlite3_step(rows) == SQLITE_ROW) {
		best = best ? best : sqlite3_column_double(rows, 1);
		passages[sqlite3_column_int64(rows, 0) - 1].score =
		    sqlite3_column_double(rows, 1) / best;
	}
	return sqlite3_reset(rows) == SQLITE_OK ? 0 : sqlite_failed(index, err);
}

int
doc_score(struct doc_passage *passages, size_t count, const char *query, struct error *err)
{
	BUF_AUTO struct buf terms = { 0 };
	struct doc_index index = { 0 };

	add_terms(&terms, query, false);

	int status =
	    count && terms.len ? score_passages(&index, passages, count, terms.data, err) : 0;

	sqlite3_close(index.db);
	return status;
}

void
doc_index_free(struct doc_index *index)
{
	if (index)
		sqlite3_close(index->db);
	free(index);
}
