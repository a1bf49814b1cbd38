/* One attempt at a task.  generate.c runs it, using the parts that are declared here. */
#pragma once
#include "lang/language.h"
#include "llm/task/generate.h"

struct attempt {
	struct question question; /* first, so that attempt_prompt_values() can find the attempt */
	const struct generate_flags *flags;
	struct language language;
	char *file;       /* the program's */
	struct buf peeks; /* the first lines of the --peek files */
	struct briefing briefing;
	jv checks; /* the prompt's values that describe the suite and the cases */
};

#define ATTEMPT_AUTO __attribute__((cleanup(attempt_release)))

/* attempt.c: which program is to be written, and how it is run and checked. */
/* Sets the language and the file from the flags, or else from the record. */
int attempt_choose_target(struct attempt *attempt, jv record, struct error *err);
/* Returns the command under this key of the language's entry, followed by the words of --arg. */
jv attempt_command(const struct attempt *attempt, const char *key);
/* Appends the user's check as one would type it, or nothing if there is none. */
void attempt_add_check(struct buf *out, const struct attempt *attempt, jv record);
void attempt_release(struct attempt *attempt);

/* checks.c: what the model is told of the suite and the cases that will judge its program. */
int checks_gather(struct attempt *attempt, jv record, struct error *err);
/* Adds the gathered values, with their texts cut to fit the level. */
void checks_values(const struct attempt *attempt, int shrink_level, jv *values);
bool checks_have_hidden_suite(const struct generate_flags *flags);
/* Sets *text to the suite of --tests, as the model is shown it. */
int checks_read_suite(const struct generate_flags *flags, jv *text, struct error *err);

/* values.c: returns the values for the prompt's templates. */
jv attempt_prompt_values(const struct question *question, jv record, int shrink_level);

/* store.c: puts the model's answer into the record. */
/* Takes ownership of the solution. */
void attempt_store_solution(
    const struct attempt *attempt, jv solution, const struct buf *program, jv *record);
int attempt_store_suite(
    const struct attempt *attempt, const struct buf *text, jv *record, struct error *err);
