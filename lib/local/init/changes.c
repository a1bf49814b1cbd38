/*
 * Tells whether the guest has left anything behind since a WIRE_WATCH.  It uses inotify, which
 * costs nothing while no file changes.  Times and sizes would miss a write through mmap().
 */
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/os.h"
#include "local/init/init.h"
#include "tree/tree.h"

/* One event is enough, so each watch ends at its first. */
#define EVENTS                                                                                     \
	(IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_MOVE | IN_CREATE | IN_DELETE | IN_ONESHOT |   \
	    IN_DONT_FOLLOW)

/* What can outlive a process without being a file. */
struct leftovers {
	int segments, queues, semaphores;
	long closed_connections; /* Each holds its port for a minute. */
};

static int events = -1, sockets = -1;
static struct leftovers at_first;

static struct leftovers
count_leftovers(void)
{
	struct shm_info segments = { 0 };
	struct msginfo queues = { 0 };
	struct seminfo semaphores = { 0 };
	char text[512];
	ssize_t len = pread(sockets, text, sizeof text - 1, 0);

	text[len > 0 ? len : 0] = '\0';

	const char *closed = strstr(text, " tw ");

	shmctl(0, SHM_INFO, (struct shmid_ds *)&segments);
	msgctl(0, MSG_INFO, (struct msqid_ds *)&queues);
	semctl(0, 0, SEM_INFO, &semaphores);
	return (struct leftovers){ segments.used_ids, queues.msgpool, semaphores.semusz,
		closed ? strtol(closed + 4, NULL, 10) : 0 };
}

void
changes_forget(void)
{
	fd_close(&events);
	fd_close(&sockets);
}

int
changes_prepare(struct error *err)
{
	changes_forget();
	if ((events = inotify_init1(IN_CLOEXEC)) < 0)
		return fail(err, "unsupported", "the sandbox cannot watch its files: %m");
	sockets = open("/proc/net/sockstat", O_RDONLY | O_CLOEXEC);
	at_first = count_leftovers();
	return 0;
}

static int
watch_directory(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	(void)sink;
	if (entry->type == TREE_DIRECTORY &&
	    inotify_add_watch(events, *entry->path ? entry->path : ".", EVENTS) < 0)
		return fail_errno(err, "cannot watch '%.800s'", entry->path);
	return 0;
}

static bool
watch_tree(const char *top)
{
	struct tree_sink sink = { watch_directory };
	struct error ignored;

	return chdir(top) == 0 && tree_walk(".", TREE_AS_IT_IS, &sink, &ignored) == 0;
}

void
run_watch_request(const struct init_config *config)
{
	bool whole = watch_tree("/dev/mqueue");

	for (size_t i = 0; whole && i < COUNT(guest_directories); i++)
		whole = watch_tree(init_path(config, &guest_directories[i]));
	_exit(!whole);
}

void
changes_report(struct buf *fields)
{
	if (events < 0)
		return;

	struct leftovers now = count_leftovers();

	fields_add_number(fields, "changed",
	    poll(&(struct pollfd){ events, POLLIN, 0 }, 1, 0) != 0 ||
	        now.segments != at_first.segments || now.queues != at_first.queues ||
	        now.semaphores != at_first.semaphores ||
	        now.closed_connections > at_first.closed_connections);
}
