/*
 * Keeps the tool's snapshots.  Python and its modules read options and variables as they start, so
 * a snapshot serves only commands that have the same ones, in sandboxes that were made alike.
 */
#include <fcntl.h>
#include <pthread.h>
#include <string.h>

#include "base/interrupt.h"
#include "base/os.h"
#include "base/text.h"
#include "local/forkserver/forkserver.h"
#include "wire/wire.h"

#define MAX_RECIPES 1024
#define MAX_SNAPSHOTS 8
/* Once the table is full, a snapshot is replaced only after so many commands have found none. */
#define MISSES_PER_REPLACEMENT 100

struct recipe {
	struct buf fields; /* the keeper's, and "preload" */
};

struct snapshot {
	struct buf key;
	int fd; /* -1 if it could not be made */
	bool in_making;
	long long last_use;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t made = PTHREAD_COND_INITIALIZER;
static struct recipe recipes[MAX_RECIPES];
static struct snapshot snapshots[MAX_SNAPSHOTS];

static bool
is_same(const struct buf *a, const struct buf *b)
{
	return a->len == b->len && memcmp(buf_string(a), buf_string(b), a->len) == 0;
}

/* A template has its own name and no network, and nothing is copied into it. */
static bool
suits_template(const char *field)
{
	static const char *const left_out[] = {
		"name=", "reuse=", "net=", "proxy=", "allow=", "proxy_env=", "workspace=", "home="
	};

	for (size_t i = 0; i < COUNT(left_out); i++)
		if (text_starts(field, left_out[i]))
			return false;
	return true;
}

const struct recipe *
recipe_remember(const struct buf *fields, const struct strvec *preload)
{
	BUF_AUTO struct buf wanted = { 0 };
	struct recipe *recipe = recipes;

	for (const char *at = fields->data; at < fields->data + fields->len; at += strlen(at) + 1)
		if (suits_template(at))
			buf_add(&wanted, at, strlen(at) + 1);
	for (size_t i = 0; i < preload->count; i++)
		fields_add(&wanted, "preload", preload->at[i]);
	pthread_mutex_lock(&lock);
	while (recipe < recipes + MAX_RECIPES && recipe->fields.len &&
	    !is_same(&recipe->fields, &wanted))
		recipe++;
	if (recipe < recipes + MAX_RECIPES && !recipe->fields.len)
		buf_add(&recipe->fields, wanted.data, wanted.len);
	pthread_mutex_unlock(&lock);
	return recipe < recipes + MAX_RECIPES ? recipe : NULL;
}

static struct snapshot *
find(const struct buf *key)
{
	for (struct snapshot *each = snapshots; each < snapshots + MAX_SNAPSHOTS; each++)
		if (is_same(&each->key, key))
			return each;
	return NULL;
}

/* Takes the place that has gone unused for longest.  Returns NULL if it is too soon for that. */
static struct snapshot *
claim(const struct buf *key)
{
	static int misses;
	struct snapshot *oldest = NULL;

	for (struct snapshot *each = snapshots; each < snapshots + MAX_SNAPSHOTS; each++)
		if (!each->in_making && (!oldest || each->last_use < oldest->last_use))
			oldest = each;
	if (!oldest || (oldest->key.len && ++misses % MISSES_PER_REPLACEMENT))
		return NULL;
	if (oldest->key.len)
		fd_close(&oldest->fd);
	buf_resize(&oldest->key, 0);
	buf_add(&oldest->key, key->data, key->len);
	oldest->in_making = true;
	return oldest;
}

/* A check needs several snapshots, which usually fail for one reason. */
static void
warn_once(const char *interpreter, const struct error *err)
{
	static struct error last;

	if (!interrupt_pending() && strcmp(last.message, err->message) != 0)
		say("warning: %s starts cold: %s", interpreter, err->message);
	last = *err;
}

/* Returns a descriptor that the caller closes, or -1. */
static int
obtain(
    const struct sbx *box, const struct sbx_command *interpreter, const struct sbx_runner *runner)
{
	static long long uses;
	BUF_AUTO struct buf key = { 0 };
	struct snapshot *snapshot;
	struct error err;

	fields_add_number(&key, "recipe", box->recipe - recipes);
	/* A program must not learn the hash seed and the addresses of what judges it. */
	fields_add_number(&key, "judges", box->judges);
	fields_add(&key, "runner", runner ? runner->host_path : NULL);
	fields_add(&key, "module", runner ? runner->module : NULL);
	for (size_t i = 0; i < interpreter->argv.count; i++)
		fields_add(&key, "arg", interpreter->argv.at[i]);
	for (size_t i = 0; i < interpreter->env.count; i++)
		fields_add(&key, "env", interpreter->env.at[i]);
	pthread_mutex_lock(&lock);
	while ((snapshot = find(&key)) && snapshot->in_making)
		pthread_cond_wait(&made, &lock);
	if (!snapshot && (snapshot = claim(&key))) {
		pthread_mutex_unlock(&lock);
		snapshot->fd = template_snapshot(&box->recipe->fields, interpreter, runner, &err);
		pthread_mutex_lock(&lock);
		if (snapshot->fd < 0)
			warn_once(interpreter->argv.at[0], &err);
		snapshot->in_making = false;
		pthread_cond_broadcast(&made);
	}
	if (snapshot)
		snapshot->last_use = ++uses;

	int fd = snapshot && snapshot->fd >= 0 ? fcntl(snapshot->fd, F_DUPFD_CLOEXEC, 3) : -1;

	pthread_mutex_unlock(&lock);
	return fd;
}

void
local_warm(const struct sbx *box, struct sbx_command *command, const struct sbx_runner *runner)
{
	struct strvec *argv = &command->argv;
	STRVEC_AUTO struct strvec env = { 0 };
	struct python_command python;

	if (!python_recognize(argv, &python))
		return;
	for (size_t i = 0; i < command->env.count; i++)
		strvec_add(&env, command->env.at[i]);
	for (size_t i = 1; i < python.program; i++)
		strvec_add(&env, argv->at[i]);

	const struct sbx_command interpreter = {
		.argv = { argv->at + python.program, python.rest - python.program }, .env = env
	};
	int fd = obtain(box, &interpreter, runner);

	if (fd < 0)
		return;
	command->snapshot = fd;
	/* The command does the work of its `env` itself. */
	for (size_t i = 1; i < python.program; i++)
		strvec_add(&command->env, argv->at[i]);
	argv->count -= python.program;
	memmove(argv->at, argv->at + python.program, (argv->count + 1) * sizeof *argv->at);
}
