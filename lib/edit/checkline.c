/*
 * Finds the files that a check's shell line uses as its tests, as opposed to the program that it
 * tests.  The line is only split into commands and words: nothing is expanded or run.
 */
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "edit/draft.h"
#include "edit/path.h"

#define RUNNERS                                                                                    \
	"pytest py.test unittest nosetests bats rspec jest vitest mocha ava prove phpunit --test"
#define COMPARERS "diff cmp"
/* A file with one of these as its whole name is a test.  As a part of its path, each is a hint. */
#define TEST_NAMES "test tests check checks expected golden want"
#define TEST_HINTS TEST_NAMES " checker verify validate spec grader repro reproduce smoke ci"

/* What is known about the line so far, and about the command under way. */
struct scan {
	const char *path;
	struct buf directory; /* where cd has led, with a slash at its end */
	jv written;           /* the targets of > */
	bool found;
	bool named_loosely; /* A word of the file's name suggests a test, in this pipeline. */

	struct command {
		size_t words;
		bool piped_into, is_cd, is_shell, is_runner, compares, compares_output, names_path,
		    has_doctests;
	} command;
};

static struct line
line_for(const char *string)
{
	return line_of(string, strlen(string));
}

/* Moves the next word or operator into *word.  Returns false for an operator. */
static bool
take_word(const char **at, struct buf *word)
{
	char quote = 0;

	buf_release(word);
	*at += strspn(*at, " \t");
	if (**at && strchr(";&|()<>\n`", **at)) {
		size_t len = 1 +
		    ((*at)[1] == **at || (**at == '>' && (*at)[1] == '&') ||
		        (**at == '<' && (*at)[1] == '('));

		buf_add(word, *at, len);
		*at += len;
		return false;
	}
	for (; **at && (quote || !strchr(" \t;&|()<>\n`", **at)); ++*at) {
		if (quote ? **at == quote : **at == '"' || **at == '\'') {
			quote = (char)(quote ? 0 : **at);
			continue;
		}
		*at += **at == '\\' && quote != '\'' && (*at)[1];
		buf_add(word, *at, 1);
	}
	return true;
}

/* Whether the word names the file: as a path, a pattern, a test's id or a Python module. */
static bool
names(const struct scan *scan, const char *word)
{
	BUF_AUTO struct buf plain = { 0 };
	const char *id = strstr(word, "::");
	AUTO_FREE char *given = xformat("%s%.*s", *word == '/' ? "" : buf_string(&scan->directory),
	    (int)(id ? (size_t)(id - word) : strlen(word)), word);
	struct error unused;

	if (path_make_plain(given, &plain, &unused) < 0)
		return false;
	if (strcmp(plain.data, scan->path) == 0 ||
	    fnmatch(plain.data, scan->path, FNM_PATHNAME) == 0)
		return true;
	for (char *dot = plain.data; (dot = strchr(dot, '.'));)
		*dot = '/';
	buf_add_string(&plain, ".py");
	return strcmp(plain.data, scan->path) == 0;
}

static void
note_name(struct scan *scan)
{
	const char *base = path_base(scan->path);
	size_t stem = strcspn(base, ".");
	AUTO_FREE char *words = xformat("%s", scan->path);

	for (char *at = words; (at = strchr(at, '_'));)
		*at = ' ';
	scan->found |= line_is_among(line_of(base, stem), TEST_NAMES) ||
	    path_fits(base, "*.expected *.golden *.ans");
	scan->named_loosely |= line_has_word(line_for(words), TEST_HINTS);
}

static void
end_command(struct scan *scan, bool pipes)
{
	struct command *command = &scan->command;

	scan->found |= command->names_path &&
	    ((command->is_runner && !command->has_doctests) ||
	        (command->compares && (command->compares_output || command->piped_into)));
	if (!pipes) {
		scan->found |= scan->named_loosely;
		scan->named_loosely = false;
	}
	*command = (struct command){ .piped_into = pipes };
}

static void
read_word(struct scan *scan, const char *word, const char *previous)
{
	struct command *command = &scan->command;
	struct line base = line_for(path_base(word));

	if (strcmp(previous, ">") == 0 || strcmp(previous, ">>") == 0) {
		json_set(&scan->written, word, jv_true());
		return;
	}
	if (command->is_cd && strcmp(word, ".") != 0)
		buf_format(&scan->directory, "%s/", word);
	if (!command->words++) {
		command->is_cd = strcmp(word, "cd") == 0;
		command->compares = line_is_among(base, COMPARERS);
		/* If another command judges its output, a file is the program under test. */
		if (command->piped_into && line_is_among(base, COMPARERS " grep"))
			scan->named_loosely = false;
	}
	command->is_shell |= line_is_among(base, "sh bash dash zsh");
	command->is_runner |= line_is_among(base, RUNNERS);
	command->has_doctests |= text_starts(word, "--doctest");
	command->compares_output |= json_is(json_key(scan->written, word), JSON_BOOL);
	if (!names(scan, word) || json_is(json_key(scan->written, word), JSON_BOOL) ||
	    path_fits(previous, "--cov --ignore --source"))
		return;
	command->names_path = true;
	note_name(scan);
	scan->found |=
	    strcmp(previous, "<") == 0 && path_fits(path_base(word), "*.in in.* *input*");
}

/* A check that is one plain path is a suite.  With ./ before it, a file is a program to run. */
static bool
is_suite(const char *check, const char *path)
{
	const char *suite = check + (text_starts(check, "./") ? 2 : 0);
	size_t len = strlen(suite);

	len -= len && suite[len - 1] == '/';
	/* Go and Rust keep tests and source together, and have rules of their own. */
	return len && strncmp(path, suite, len) == 0 && !path_fits(path, "*.go *.rs") &&
	    (path[len] == '/' || (!path[len] && suite == check));
}

bool
check_names_as_test(const char *check, const char *path)
{
	BUF_AUTO struct buf word = { 0 }, previous = { 0 };
	struct scan scan = { path, .written = jv_object(), .found = is_suite(check, path) };
	bool substituted = false;

	for (const char *at = check; *at && !scan.found;) {
		bool is_word = take_word(&at, &word);
		const char *text = buf_string(&word);

		if (is_word && scan.command.is_shell &&
		    path_fits(buf_string(&previous), "-c -[a-z]c"))
			scan.found |= check_names_as_test(text, path);
		else if (is_word && !substituted)
			read_word(&scan, text, buf_string(&previous));
		else if (!is_word && (substituted || strcmp(text, "<(") == 0))
			substituted = *text != ')';
		else if (!is_word && *text != '<' && *text != '>')
			end_command(&scan, strcmp(text, "|") == 0);
		scan.command.compares_output |= substituted;
		buf_release(&previous);
		buf_add_string(&previous, text);
	}
	end_command(&scan, false);
	buf_release(&scan.directory);
	json_release(&scan.written);
	return scan.found;
}
