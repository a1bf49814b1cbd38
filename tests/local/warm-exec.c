/*
 * Is linked into a copy of sbx-exec, so that the containment suites can run warm in any sandbox.
 * Each command starts from the snapshot in the file that SBX_TEST_WARM names.  A command that is
 * not Python is executed by a warm one, and so has exactly the guards of that.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/os.h"
#include "local/forkserver/forkserver.h"
#include "sandbox/client.h"

#define EXECUTE                                                                                    \
	"import os, _signal as signal, sys\n"                                                      \
	"for number in signal.SIGPIPE, signal.SIGXFSZ: signal.signal(number, signal.SIG_DFL)\n"    \
	"pairs = open('/proc/self/environ').read().split(chr(0))[:-1]\n"                           \
	"os.execvpe(sys.argv[1], sys.argv[1:], dict(pair.split('=', 1) for pair in pairs))"

/* The linker's --wrap gives these names. */
int real_exec(struct sbx *, const struct sbx_command *, struct sbx_outcome *,
    struct error *) __asm__("__real_box_exec");
int warm_exec(struct sbx *, const struct sbx_command *, struct sbx_outcome *,
    struct error *) __asm__("__wrap_box_exec");

static int snapshot;

__attribute__((constructor)) static void
load_snapshot(void)
{
	BUF_AUTO struct buf bytes = { 0 };

	if (!env_value("SBX_TEST_WARM") ||
	    read_file(AT_FDCWD, env_value("SBX_TEST_WARM"), 1 << 30, &bytes) < 0 ||
	    (snapshot = memfd_create("python", MFD_CLOEXEC | MFD_ALLOW_SEALING)) < 0 ||
	    write_all(snapshot, bytes.data, bytes.len) < 0 ||
	    fcntl(snapshot, F_ADD_SEALS, F_SEAL_WRITE) < 0)
		abort();
}

int
warm_exec(struct sbx *box, const struct sbx_command *given, struct sbx_outcome *outcome,
    struct error *err)
{
	STRVEC_AUTO struct strvec argv = { 0 };
	struct sbx_command command = *given;
	struct python_command python;

	if (!python_recognize(&given->argv, &python) || python.program || python.rest != 1) {
		strvec_add(&argv, "python3");
		strvec_add(&argv, "-c");
		strvec_add(&argv, EXECUTE);
	}
	for (size_t i = 0; i < given->argv.count; i++)
		strvec_add(&argv, given->argv.at[i]);
	command.argv = argv;
	command.snapshot = snapshot;
	if (real_exec(box, &command, outcome, err) < 0)
		return -1;
	return outcome->warm || outcome->status != SBX_EXITED
	    ? 0
	    : fail(err, "unsupported", "the command ran cold");
}
