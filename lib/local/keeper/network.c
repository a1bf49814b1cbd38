#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "local/keeper/keeper.h"
#include "proxy/proxy.h"

static pid_t proxy;

static pthread_t maker;
static int inside = -1, making_errno; /* a socket in the new namespace */

static void *
make_network(void *unused)
{
	struct ifreq loopback = { .ifr_name = "lo",
		.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING };

	if (unshare(CLONE_NEWNET) < 0 ||
	    (inside = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0 ||
	    ioctl(inside, SIOCSIFFLAGS, &loopback) < 0)
		making_errno = errno;
	return unused;
}

int
network_prepare(const struct buf *fields, struct error *err)
{
	pthread_attr_t attributes;
	cpu_set_t others;

	if (fields_get(fields, "net"))
		return 0;
	/* In a batch no CPU is free, so a thread would only wait for one. */
	if (fields_get(fields, "crowded")) {
		make_network(NULL);
		return 0;
	}
	pthread_attr_init(&attributes);
	/*
	 * Pin the thread to the other CPUs.  The scheduler would otherwise queue it on this one,
	 * because the keeper is keeping another CPU busy.
	 */
	if (sched_getaffinity(0, sizeof others, &others) == 0 && CPU_COUNT(&others) > 1) {
		CPU_CLR(sched_getcpu(), &others);
		pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
	}
	errno = pthread_create(&maker, &attributes, make_network, NULL);
	pthread_attr_destroy(&attributes);
	return errno ? cannot_isolate(err, "start a thread") : 0;
}

int
network_enter(const struct buf *fields, int *listener, struct error *err)
{
	const struct sockaddr_in address = { AF_INET, htons(PROXY_PORT),
		{ htonl(INADDR_LOOPBACK) } };

	if (fields_get(fields, "net"))
		return 0;
	if ((!fields_get(fields, "crowded") && (errno = pthread_join(maker, NULL))) ||
	    (errno = making_errno))
		return cannot_isolate(err, "make a network namespace");

	FD_AUTO int namespace = ioctl(inside, SIOCGSKNS);

	if (namespace < 0 || setns(namespace, CLONE_NEWNET) < 0)
		return cannot_isolate(err, "enter the network namespace");
	if (!fields_get(fields, "proxy"))
		return 0;
	if (bind(inside, (const struct sockaddr *)&address, sizeof address) < 0 ||
	    listen(inside, 512) < 0)
		return cannot_isolate(err, "open the proxy's port");
	*listener = inside;
	return 0;
}

int
proxy_start(const struct buf *fields, int listener, struct error *err)
{
	const char *program = fields_get(fields, "proxy");
	STRVEC_AUTO struct strvec argv = { 0 }, env = { 0 };
	posix_spawn_file_actions_t files;

	if (!program)
		return 0;
	strvec_add(&argv, "sbx-proxy");
	FIELDS_EACH (rule, fields, "allow")
		strvec_add(&argv, rule);
	strvec_add(&env, "LANG=C");
	FIELDS_EACH (pair, fields, "proxy_env")
		strvec_add(&env, pair);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, listener, STDIN_FILENO);
	posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

	int number = posix_spawn(&proxy, program, &files, NULL, (char **)argv.at, (char **)env.at);

	posix_spawn_file_actions_destroy(&files);
	close(listener);
	errno = number;
	return number ? error_cannot_start(err, program) : 0;
}

void
proxy_end(void)
{
	if (proxy > 0 && kill(proxy, SIGKILL) == 0)
		waitpid(proxy, NULL, 0);
	proxy = 0;
}
