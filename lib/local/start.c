/* Starts a keeper, and waits for its sandbox. */
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "local/local.h"
#include "os.h"

/* Gives the socket on which the keeper will report. */
static int
start_keeper(const struct sbx *box, const struct buf *fields, struct error *err)
{
	int pair[2];

	if (patient_pair(box, SOCK_SEQPACKET, pair, err) < 0)
		return -1;

	FD_AUTO int ours = pair[0], theirs = pair[1], memfd = fields_to_memfd(fields);

	if (memfd < 0)
		return fail_errno(err, "cannot describe the sandbox");

	FD_AUTO int listener = state_bind(box->name, err);

	if (listener < 0)
		return -1;
	if (spawn_helper((const char *[]){ "sbx-keeper", NULL },
	        (int[]){ theirs, memfd, listener, state_folder(err) },
	        KEEPER_FDS_END - KEEPER_CREATOR, false, err) > 0)
		return fd_take(&ours);
	unlinkat(state_folder(err), box->name, 0);
	return -1;
}

int
local_start(struct sbx *box, const struct sbx_spec *spec, const struct setup *setup,
    long long build_limit, jv *handle, struct error *err)
{
	static atomic_uint starts;
	BUF_AUTO struct buf fields = { 0 };

	if (local_fields(box->name, spec, setup, build_limit, &fields, err) < 0)
		return -1;

	FD_AUTO int keeper = start_keeper(box, &fields, err);

	if (keeper < 0)
		return -1;
	/* There is time for chores while the keeper builds.  Earlier keepers are our children. */
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	if (starts++ % 32 == 0)
		state_sweep();
	if (await_handle(keeper, box, handle, err) < 0)
		return -1;
	box->leash = fd_take(&keeper);
	box->anonymous = !spec->named && !setup;
	return 0;
}
