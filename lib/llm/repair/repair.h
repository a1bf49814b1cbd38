/*
 * llm-gen --edit: a conversation in which the model changes existing files.
 *
 * The record's "sbx_edit" holds the conversation.  Its "opening" has the values of the first
 * message, and each of its "turns" has a reply and the feedback on it.  A request only adds to the
 * one before, so a provider can cache it.  When it has grown too long, it starts again from the
 * present files.
 */
#pragma once
#include "llm/task/generate.h"

struct repair_flags {
	const char *repo, *format;
	long long steps; /* how many commands the model may ask for */
	bool keep_tests;
};

/* repair.c: asks once.  The reply is either an attempt, or a command that the model wants run. */
int repair(struct endpoint *endpoint, const struct generate_flags *flags,
    const struct repair_flags *own, jv *record, struct error *err);
int repair_check_flags(const struct repair_flags *own, struct error *err);

/* view.c: sets "files" and "has_excerpts" to as much of the record's files as fits the room. */
void view_files(jv record, size_t room, jv *values);

/* feedback.c: says what has happened since the last reply.  refusal may be NULL. */
int feedback_text(
    jv record, const char *refusal, long long steps, int shrink_level, jv *text, struct error *err);

/* reply.c */
/* Returns the part of the reply that follows the model's thinking. */
const char *repair_answer(const char *reply, jv files);
/* Appends the answer's shell blocks. */
int repair_command(const char *answer, struct buf *command, struct error *err);
