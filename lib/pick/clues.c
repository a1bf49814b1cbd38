/* Reads the task, the failure and the failing test, for the files and the names that they hold. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "pick/picking.h"
#include "record/record.h"

#define TEXT_LIMIT 40000 /* of the task, and of each stream */
#define TESTS_READ 4
#define FRAMES_READ 6 /* of each test file */
#define LINES_READ 60 /* above a frame, in search of the start of its test */

/* What a file earns for each kind of clue. */
#define IN_TASK 12.0
#define IN_COMMAND 5.0
#define IN_OUTPUT 7.0
#define NAMESAKE_OF_TEST 8.0
#define IMPORTED_BY_TEST 3.0

static void
add_names(struct picking *picking, const char *at, const char *end, double weight)
{
	for (size_t len; (len = next_name(&at, end)); at += len)
		if (len > 1 && len < 100)
			words_raise(&picking->names, at, len, weight);
}

static void
add_prose(struct picking *picking, const char *start, const char *end, double weight)
{
	add_names(picking, start, end, weight);
	buf_add(&picking->query, start, end - start);
	buf_add_string(&picking->query, "\n");
}

/* Reads the number in "a.c:12", "a.py", line 12, "a.pl line 12" and "a.cs(12,3)". */
static int
line_after_path(const char *at)
{
	at += strspn(at, "\"',: (");
	if (text_starts(at, "line "))
		at += strlen("line ");

	long line = isdigit((unsigned char)*at) ? strtol(at, NULL, 10) : 0;

	return line < REPO_FILE_LIMIT ? (int)line : 0;
}

static bool
is_path_byte(char c)
{
	return is_name_byte(c) || (c & 0x80) || (c && strchr("./-+@", c));
}

static void
add_frame(struct candidate *file, int line, double weight)
{
	EACH (struct frame, frame, file->frames)
		if (frame->line == line)
			return;
	if (line && ITEM_COUNT(struct frame, file->frames) < 50)
		buf_add(&file->frames, &(struct frame){ line, weight }, sizeof(struct frame));
}

/* A warning names a file too, but seldom the faulty one. */
static void
find_files(struct picking *picking, const char *line, double weight)
{
	bool warns = strstr(line, "Warning:") || strstr(line, "warning:");

	for (const char *at = line; *at; at += *at != '\0') {
		const char *start = at;

		while (is_path_byte(*at))
			at++;

		size_t len = at - start - (at > start && at[-1] == '.');
		struct candidate *file = len > 2 ? paths_resolve(picking, start, len) : NULL;

		if (!file)
			continue;

		int number = line_after_path(at);
		double worth = weight * (warns ? 0.1 : weight == IN_OUTPUT && !number ? 0.4 : 1);

		file->clue = file->clue > worth ? file->clue : worth;
		file->is_failing |= file->kind == FILE_TEST && !warns;
		add_frame(file, number, warns ? 0.1 : 1);
	}
}

/* Colours would hide where a path or a name starts. */
static void
copy_plain(struct buf *plain, jv text)
{
	BUF_AUTO struct buf clipped = { 0 };

	if (json_is(text, JSON_STRING))
		text_clip(&clipped, json_string(text, ""), json_length(text), TEXT_LIMIT);
	for (const char *at = clipped.data; at && at < clipped.data + clipped.len; at++)
		if (at[0] == '\033' && at[1] == '[')
			at += 2 + strspn(at + 2, "0123456789;");
		else
			buf_add(plain, *at ? at : " ", 1);
	buf_add_string(plain, "\n");
}

static bool
is_complaint(const char *line)
{
	return text_starts(line, "E ") || text_starts(line, ">") ||
	    MENTIONS(line, "error", "fail", "panic", "exception", "expected", "undefined");
}

static void
read_output(struct picking *picking, struct buf *output, struct buf *complaints)
{
	for (char *rest = output->data, *line; (line = strsep(&rest, "\n"));) {
		find_files(picking, line, IN_OUTPUT);
		add_names(picking, line, line + strlen(line), 0.1);
		if (is_complaint(line))
			buf_format(complaints, "%.300s\n", line);
	}
}

static size_t
indentation(const struct candidate *file, int line)
{
	return strspn(source_line(file, line), " \t");
}

/* The failing line tells most, and each line above it in the same test a little less. */
static void
read_test_at(struct picking *picking, const struct candidate *test, int failing)
{
	double weight = 1;
	const char *name;

	for (int line = failing + 1; line <= source_line_count(test) && line < failing + 5 &&
	     indentation(test, line) > indentation(test, failing);
	     line++)
		add_prose(picking, source_line(test, line), source_line(test, line + 1), 0.7);
	for (int line = failing; line > 0 && line > failing - LINES_READ; line--) {
		const char *start = source_line(test, line), *end = source_line(test, line + 1);
		size_t len = source_defined_name(start, end, &name);

		if (len && indentation(test, line) < indentation(test, failing)) {
			size_t prefix = len > strlen("test_") && text_starts(name, "test_") ? 5 : 0;

			add_prose(picking, name + prefix, name + len, 0.8);
			return;
		}
		add_prose(picking, start, end, weight);
		weight = line == failing ? 0.6 : weight * 0.95;
	}
}

static void
read_test(struct picking *picking, struct candidate *test, double share)
{
	int read = 0;

	EACH (struct frame, frame, test->frames)
		if (frame->line <= source_line_count(test) && read++ < FRAMES_READ)
			read_test_at(picking, test, frame->line);
	add_names(picking, source_line(test, 1), source_line(test, source_line_count(test) + 1),
	    read ? 0.02 : 0.3);
	paths_follow_test_name(picking, test, NAMESAKE_OF_TEST * share);
	paths_follow_imports(picking, test, IMPORTED_BY_TEST * share);
}

/* Runners also name the tests that passed, so those with a frame come first. */
static void
read_tests(struct picking *picking)
{
	struct candidate *end = picking->files + picking->count;
	bool any_frame = false;
	int count = 0;

	for (struct candidate *file = picking->files; file < end; file++)
		any_frame |= file->is_failing && file->frames.len;
	for (struct candidate *file = picking->files; file < end; file++) {
		bool is_sure = file->frames.len || !any_frame || file->clue >= IN_COMMAND;

		if (file->is_failing &&
		    !(is_sure && count < TESTS_READ && source_load(picking, file)))
			file->is_failing = false;
		count += file->is_failing;
	}
	for (struct candidate *file = picking->files; file < end; file++)
		if (file->is_failing)
			read_test(picking, file, count > 1 ? 0.7 : 1);
}

void
clues_gather(struct picking *picking, jv record)
{
	BUF_AUTO struct buf task = { 0 }, command = { 0 }, output = { 0 }, complaints = { 0 };
	jv words = json_at(record, "result.command");

	copy_plain(&task, json_at(record, "task"));
	find_files(picking, task.data, IN_TASK);
	add_prose(picking, task.data, task.data + task.len, 0.6);
	copy_plain(&command, words);
	JSON_EACH (word, words)
		copy_plain(&command, word.value);
	find_files(picking, command.data, IN_COMMAND);
	if (!record_run_passed(record)) {
		copy_plain(&output, json_at(record, "result.stdout"));
		copy_plain(&output, json_at(record, "result.stderr"));
		read_output(picking, &output, &complaints);
	}
	read_tests(picking);
	add_prose(picking, buf_string(&complaints), buf_string(&complaints) + complaints.len, 0.4);
}
