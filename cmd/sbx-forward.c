/* sbx-forward: serve a guest's ports on the host's loopback. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "base/units.h"
#include "ops/ops.h"
#include "ops/registry.h"
#include "sandbox/forward.h"

#define MAX_PORTS 256

static struct forward_port wanted[MAX_PORTS];
static struct forwarder *opened; /* for the record that is being printed */
/* Each sandbox has a thread, so that serving one does not hold up the next record. */
static pthread_t *threads;
static size_t thread_count;
static atomic_bool has_failed;

static int
work(jv *record, struct error *err)
{
	struct forward_port ports[MAX_PORTS];
	struct sbx box;

	memcpy(ports, wanted, sizeof ports);
	if (sbx_find(*record, &box, err) < 0 ||
	    !(opened = forwarder_open(&box, ports, tool_operands.count, err)))
		return -1;

	jv list = jv_array();

	for (size_t i = 0; i < tool_operands.count; i++) {
		AUTO_FREE char *address = xformat(FORWARD_HOST ":%d", ports[i].local);

		json_push(&list,
		    json_object("port", json_count(ports[i].guest), "address", json_text(address)));
	}
	sbx_note(&box, record, "ports", list);
	return 0;
}

static void *
serve(void *forwarder)
{
	struct error err;

	if (forwarder_serve(forwarder, &err) < 0) {
		say("%s", err.message);
		has_failed = true;
	}
	forwarder_close(forwarder);
	return NULL;
}

static void
after_output(jv *record, bool printed)
{
	(void)record;
	threads = xrealloc(threads, (thread_count + 1) * sizeof *threads);
	if (!printed)
		forwarder_close(opened);
	else if (pthread_create(&threads[thread_count], NULL, serve, opened) == 0)
		thread_count++;
	else
		serve(opened);
}

static bool
parse_ports(const char *text, struct forward_port *port)
{
	const char *colon = strchr(text, ':');
	AUTO_FREE char *local = xformat("%.*s", (int)strcspn(text, ":"), text);

	port->guest = parse_count(colon ? colon + 1 : text);
	port->local = strcmp(local, "0") == 0 ? 0 : parse_count(local);
	return port->guest > 0 && port->guest <= UINT16_MAX && port->local >= 0 &&
	    port->local <= UINT16_MAX;
}

static int
start(struct error *err)
{
	if (!tool_operands.count || tool_operands.count > MAX_PORTS)
		return fail(err, "usage", "name 1 to %d ports, as in 8000 or 0:8000", MAX_PORTS);
	for (size_t i = 0; i < tool_operands.count; i++)
		if (!parse_ports(tool_operands.at[i], &wanted[i]))
			return fail(err, "usage",
			    "'%.200s' is not PORT or LOCAL:PORT; a port is 1 to 65535, and LOCAL may be 0",
			    tool_operands.at[i]);
	return sbx_start(err);
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-forward", "[LOCAL:]PORT...",
		"Serve the sandbox's ports on " FORWARD_HOST
		" until it ends.  LOCAL 0 is any free port.",
		.options = { sbx_target_options }, .start = start, .work = work,
		.after_output = after_output };
	int status = tool_main(&tool, cloud_services, argc, argv);
	FD_AUTO int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	/* Whoever reads the records must not have to wait until the sandboxes end. */
	dup2(nowhere, STDOUT_FILENO);
	for (size_t i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return has_failed ? STATUS_FAILED : status;
}
