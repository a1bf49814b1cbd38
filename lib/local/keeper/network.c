#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "local/keeper/keeper.h"
#include "os.h"
#include "proxy/proxy.h"

static pid_t proxy;

int
network_isolate(const struct buf *fields, int *listener, struct error *err)
{
	struct ifreq loopback = { .ifr_name = "lo",
		.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING };
	const struct sockaddr_in address = { AF_INET, htons(PROXY_PORT),
		{ htonl(INADDR_LOOPBACK) } };

	if (unshare(CLONE_NEWNET) < 0)
		return cannot_isolate(err, "make a network namespace");

	FD_AUTO int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (ioctl(fd, SIOCSIFFLAGS, &loopback) < 0)
		return cannot_isolate(err, "start loopback");
	if (!fields_get(fields, "proxy"))
		return 0;
	if (bind(fd, (const struct sockaddr *)&address, sizeof address) < 0 || listen(fd, 512) < 0)
		return cannot_isolate(err, "open the proxy's port");
	*listener = fd_take(&fd);
	return 0;
}

int
proxy_start(const struct buf *fields, int listener, struct error *err)
{
	const char *program = fields_get(fields, "proxy");
	WORDS_AUTO struct words argv = { 0 }, env = { 0 };
	posix_spawn_file_actions_t files;

	if (!program)
		return 0;
	words_add(&argv, "sbx-proxy");
	FIELDS_EACH (rule, fields, "allow")
		words_add(&argv, rule);
	words_add(&env, "LANG=C");
	FIELDS_EACH (pair, fields, "proxy_env")
		words_add(&env, pair);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, listener, STDIN_FILENO);
	posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

	int number = posix_spawn(&proxy, program, &files, NULL, (char **)argv.at, (char **)env.at);

	posix_spawn_file_actions_destroy(&files);
	close(listener);
	errno = number;
	return number ? fail(err, "io_error", "cannot start '%s': %m", program) : 0;
}

void
proxy_end(void)
{
	if (proxy > 0 && kill(proxy, SIGKILL) == 0)
		waitpid(proxy, NULL, 0);
	proxy = 0;
}
