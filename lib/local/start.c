/* Finds or starts a keeper, and waits for its sandbox. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "local/forkserver/forkserver.h"
#include "local/local.h"

static int idle_keepers[2] = { -1, -1 }; /* our end, and the end that our keepers share */

static void
open_idle_keepers(void)
{
	/*
	 * The socket holds about twenty offers.  A keeper that finds it full exits, so a burst of
	 * records leaves few idle keepers.
	 */
	const int room = 8192;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, idle_keepers) ==
	    0)
		setsockopt(idle_keepers[1], SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
}

/* Works like spawn_keeper(), with an idle keeper.  Returns -1 if there is none. */
static int
reuse_keeper(int memfd, int listener)
{
	const struct wire_message assignment = { .fds = { memfd, listener }, .fd_count = 2 };
	WIRE_AUTO struct wire_message offer = { 0 };

	if (wire_receive(idle_keepers[0], &offer, NULL) <= 0 || offer.fd_count != 1 ||
	    set_io_timeout(offer.fds[0]) < 0 || wire_send(offer.fds[0], &assignment, NULL, 0) < 0)
		return -1;
	return fd_take(&offer.fds[0]);
}

/* Returns the socket on which the keeper will report. */
static int
spawn_keeper(const struct sbx *box, int memfd, int listener, bool reuse, struct error *err)
{
	int pair[2];

	if (socket_pair_for(box, SOCK_SEQPACKET, pair, err) < 0)
		return -1;

	FD_AUTO int ours = pair[0], theirs = pair[1];
	/* The keeper gets a new descriptor.  If it shared ours, our lock would outlive a kill. */
	FD_AUTO int directory = openat(state_directory(err), ".", O_PATH | O_CLOEXEC);

	if (directory < 0)
		return fail_errno(err, "cannot open SBX_STATE_DIR");
	return spawn_helper((const char *[]){ "sbx-keeper", NULL },
	           (int[]){ theirs, memfd, listener, directory, idle_keepers[1] },
	           (reuse ? KEEPER_FDS_END : KEEPER_IDLE) - KEEPER_CREATOR, false, err) < 0
	    ? -1
	    : fd_take(&ours);
}

static int
start_keeper(const struct sbx *box, struct buf *fields, bool reuse, struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	reuse = reuse && pthread_once(&once, open_idle_keepers) == 0 && idle_keepers[0] >= 0;
	fields_add(fields, "reuse", reuse ? "" : NULL);

	FD_AUTO int memfd = fields_to_memfd(fields);

	if (memfd < 0)
		return fail_errno(err, "cannot describe the sandbox");

	FD_AUTO int listener = state_bind(box->name, err);

	if (listener < 0)
		return -1;

	int keeper = reuse ? reuse_keeper(memfd, listener) : -1;

	if (keeper < 0 && (keeper = spawn_keeper(box, memfd, listener, reuse, err)) < 0)
		unlinkat(state_directory(err), box->name, 0);
	return keeper;
}

int
local_start(struct sbx *box, const struct sbx_spec *spec, const struct setup *setup,
    long long build_limit, jv *handle, struct error *err)
{
	static atomic_uint starts;
	unsigned int earlier = starts++;
	BUF_AUTO struct buf fields = { 0 };

	if (local_fields(box->name, spec, setup, build_limit, &fields, err) < 0)
		return -1;

	/* A keeper that builds a setup lowers its file size limit for good, so it is not reused. */
	FD_AUTO int keeper = start_keeper(box, &fields, earlier && !build_limit, err);

	if (keeper < 0)
		return -1;
	/* While the keeper builds the sandbox, reap earlier keepers and remove stale sockets. */
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	if (earlier % 32 == 0)
		state_sweep();
	if (await_handle(keeper, box, handle, err) < 0)
		return -1;
	box->owner_fd = fd_take(&keeper);
	box->recipe = spec->warm && !build_limit ? recipe_remember(&fields, &spec->preload) : NULL;
	box->anonymous =
	    !spec->named && !setup && !(spec->opened_image && spec->opened_image->entry);
	return 0;
}

int
local_start_from(struct sbx *box, struct buf *fields, struct error *err)
{
	FD_AUTO int keeper = start_keeper(box, fields, false, err);

	if (keeper < 0 || await_handle(keeper, box, NULL, err) < 0)
		return -1;
	box->owner_fd = fd_take(&keeper);
	return 0;
}
