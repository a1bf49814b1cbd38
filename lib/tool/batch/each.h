/* The parts of sbx-each. */
#pragma once
#include "json/json.h"

/* child.c: the command, which ends when we do.  id, if not NULL, becomes its SBX_EACH_ID. */
pid_t child_start(const char *id, int in, int out, struct error *err);
/* Gives its status as a shell would, which does not tell whether a signal killed it. */
int child_wait(pid_t child, bool *killed);
/* Runs it on the record, which its answer replaces.  An error calls it by that name. */
int child_run(const char *id, const char *name, jv *record, bool *killed, struct error *err);

/* resume.c */
#define ID_SIZE 40
/* Tells this record under these settings from all others, and from its earlier copies. */
void resume_name(const char *settings, jv record, char id[ID_SIZE]);
void resume_forget_names(void);
/* Until this is called, nothing is stored or found. */
/* With redo, records are stored but none is found. */
int resume_open(const char *path, bool redo, struct error *err);
/*
 * Waits until no other run works on this record, or with NULL on any.  The record is then ours
 * until the returned descriptor is closed.  Returns -1 if there is nothing to hold.
 */
int resume_claim(const char *id);
/* Gives 1 and replaces the record if it was finished earlier, else 0, or -1. */
int resume_find(const char *id, jv *record, int *status, struct error *err);
int resume_store(const char *id, jv record, int status, struct error *err);

/* stream.c: one command for all the records, which answers in any order. */
struct stream_steps {
	/* Whether the record is to be sent, and under which id. */
	bool (*wanted)(jv record, char id[ID_SIZE]);
	/* Gets each answer as it comes.  False ends the command's input early. */
	bool (*answered)(const char *id, jv *record, int status);
};
/* Reads all of stdin, and leaves it to be read again. */
int stream_start(const struct stream_steps *steps, struct error *err);
/* Whether the record of this id was sent, and has not been awaited. */
bool stream_has(const char *id);
/* Replaces the record with its answer, and gives its status. */
int stream_await(const char *id, jv *record, struct error *err);
