/* Runs skopeo, which knows registries, the user's logins and the formats of archives. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "local/image/pull.h"
#include "tree/tree.h"

#define STALL_MINUTES 5
#define NOT_INSTALLED 127

static pid_t
start(const char *const *argv, int errors)
{
	pid_t parent = getpid(), child = fork();

	if (child != 0)
		return child;
	/* In a group of its own, it can be killed together with its credential helpers. */
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGPIPE, SIG_DFL);
	dup2(errors, STDERR_FILENO);
	close_range(3, ~0U, 0);
	if (getppid() == parent)
		execvp(argv[0], (char **)argv);
	_exit(NOT_INSTALLED);
}

struct size_sink {
	struct tree_sink sink;
	long long bytes;
};

static int
add_size(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct size_sink *size = (struct size_sink *)sink;

	(void)err;
	if (entry->type == TREE_FILE &&
	    __builtin_add_overflow(size->bytes, entry->size, &size->bytes))
		size->bytes = INT64_MAX;
	return 0;
}

/* Returns once skopeo has ended.  Its progress is the size of what it has written. */
static int
watch(pid_t child, const char *directory, struct error *err)
{
	FD_AUTO int process = (int)syscall(SYS_pidfd_open, child, 0);
	long long size = -1, changed = 0;
	struct error ignored;

	if (process < 0)
		return error_cannot_start(err, "skopeo");
	progress_step("fetching", 0);
	while (poll(&(struct pollfd){ process, POLLIN, 0 }, 1, 100) <= 0) {
		struct size_sink now = { { add_size, NULL } };

		tree_walk(directory, TREE_AS_IT_IS, &now.sink, &ignored);
		if (now.bytes != size)
			changed = now_ms();
		size = now.bytes;
		progress_reach(size);
		if (progress_check(err) < 0)
			return -1;
		if (size > IMAGE_SIZE_LIMIT)
			return fail(err, "too_large", "its download passes the limit of %lld GiB",
			    IMAGE_SIZE_LIMIT >> 30);
		if (now_ms() - changed > STALL_MINUTES * 60000LL)
			return fail(err, "image_unavailable", "nothing has arrived for %d minutes",
			    STALL_MINUTES);
	}
	return 0;
}

/* skopeo's last line is: time="..." level=fatal msg="WORDS". */
static void
last_words(int errors, struct buf *words)
{
	char tail[2048] = "";
	off_t size = lseek(errors, 0, SEEK_END), room = sizeof tail - 1;

	if (pread(errors, tail, room, size > room ? size - room : 0) < 0)
		return;

	AUTO_FREE char *text = text_trim(tail, strlen(tail));
	const char *mark = "level=fatal msg=\"", *at = strstr(text, mark);

	if (!at) {
		buf_add_string(words, text);
		return;
	}
	for (at += strlen(mark); *at && *at != '"'; at++) {
		bool escaped = *at == '\\' && at[1];

		at += escaped;
		buf_add(words, escaped && *at == 'n' ? " " : at, 1);
	}
}

static int
explain(const struct reference *reference, int errors, struct error *err)
{
	static const struct {
		const char *phrases[5], *code, *advice;
	} causes[] = {
		{ { "no space left", "quota exceeded" }, "disk_full",
		    "SBX_CACHE_DIR has no room left" },
		{ { "x509: ", "HTTP response to HTTPS client" }, "image_unavailable",
		    "the registry has no TLS certificate that you trust; see sbx-images(7)" },
		{ { "toomanyrequests", "too many requests" }, "image_unavailable",
		    "the registry limits your downloads; wait, or run 'skopeo login'" },
		{ { "unauthorized", "authentication required", "access to the resource is denied",
		      "invalid username/password" },
		    "auth_failed",
		    "the registry refused access; check the name, or run 'skopeo login'" },
		{ { "manifest unknown", "name unknown" }, "image_unavailable",
		    "the registry has no such name or tag" },
		{ { "no image found in" }, "invalid_image",
		    "it has no version for this machine's architecture" },
		{ { "dial tcp" }, "image_unavailable", "the registry cannot be reached" },
	};
	BUF_AUTO struct buf words = { 0 };

	last_words(errors, &words);
	for (size_t i = 0; i < COUNT(causes); i++)
		if (text_mentions(buf_string(&words), causes[i].phrases))
			return fail(err, causes[i].code, "%s (skopeo: %.700s)", causes[i].advice,
			    words.data);
	return fail(err, reference->path ? "invalid_image" : "image_unavailable",
	    "skopeo failed: %.700s", words.len ? words.data : "it was killed");
}

int
fetch_blobs(const struct reference *reference, const char *directory, struct error *err)
{
	/* Unlike oci:, dir: keeps the manifest's bytes, and so the digest that the registry has. */
	AUTO_FREE char *blobs = xformat("%s/blobs", directory), *target = xformat("dir:%s", blobs);
	const char *argv[] = { "skopeo", "--tmpdir", directory, "copy", "--quiet",
		"--remove-signatures", reference->source, target, NULL };
	FD_AUTO int errors = memfd_create("errors", MFD_CLOEXEC);
	int ended = 0;

	if (mkdir(directory, 0700) < 0)
		return fail_errno(err, "cannot write in SBX_CACHE_DIR");

	pid_t child = errors < 0 ? -1 : start(argv, errors);

	if (child < 0)
		return error_cannot_start(err, argv[0]);
	setpgid(child, child);

	int status = watch(child, directory, err);

	if (status < 0)
		kill(-child, SIGKILL);
	while (waitpid(child, &ended, 0) < 0 && errno == EINTR)
		;
	if (status < 0)
		return -1;
	if (WIFEXITED(ended) && WEXITSTATUS(ended) == NOT_INSTALLED)
		return fail(err, "unsupported", "cannot run skopeo; install the package skopeo");
	if (ended)
		return explain(reference, errors, err);

	int folder = open(blobs, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return folder < 0 ? fail_errno(err, "cannot open skopeo's copy") : folder;
}
