#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "proxy/proxy.h"

#define HEAD_TIMEOUT_MS 30000
#define IDLE_TIMEOUT_MS (15 * 60 * 1000)

/* One direction of the relay. */
struct flow {
	int from, to;
	struct buf held;
	bool ended;
};

/* Returns the head's length, or 0.  What follows the head stays in the buffer. */
static size_t
read_head(int guest, struct buf *input)
{
	long long deadline = now_ms() + HEAD_TIMEOUT_MS;

	while (input->len <= PROXY_HEAD_LIMIT &&
	    poll(&(struct pollfd){ guest, POLLIN, 0 }, 1, ms_until(deadline)) > 0 &&
	    read_some(guest, input) > 0)
		for (const char *at = input->data; (at = strchr(at, '\n')); at++)
			if (at[1] == '\n' || (at[1] == '\r' && at[2] == '\n'))
				return strchr(at + 1, '\n') + 1 - input->data;
	return 0;
}

/* The reason is also in the status line, which is all that clients show of a refused tunnel. */
static void
refuse(int guest, int status, const char *reason)
{
	AUTO_FREE char *answer = xformat("HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\n"
	                                 "Content-Length: %zu\r\nConnection: close\r\n\r\n%s\n",
	    status, reason, strlen(reason) + 1, reason);
	char waste[4096];

	send(guest, answer, strlen(answer), MSG_DONTWAIT | MSG_NOSIGNAL);
	shutdown(guest, SHUT_WR);
	/* Closing with input unread would reset the connection and lose the answer. */
	for (int round = 0; round < 256 && poll(&(struct pollfd){ guest, POLLIN, 0 }, 1, 100) > 0;
	     round++)
		if (read(guest, waste, sizeof waste) <= 0)
			break;
}

static bool
move(struct flow *flow)
{
	ssize_t done;

	if (!flow->held.len) {
		done = read_some(flow->from, &flow->held);
		flow->ended = done == 0;
		if (flow->ended)
			shutdown(flow->to, SHUT_WR);
	} else if ((done = send(flow->to, flow->held.data, flow->held.len,
	                MSG_DONTWAIT | MSG_NOSIGNAL)) > 0) {
		buf_drop_front(&flow->held, done);
	}
	return done >= 0 || errno == EAGAIN;
}

static void
relay(struct flow flows[2])
{
	while (!flows[0].ended || !flows[1].ended) {
		struct pollfd events[2];

		for (int i = 0; i < 2; i++)
			events[i] = flows[i].held.len
			    ? (struct pollfd){ flows[i].to, POLLOUT, 0 }
			    : (struct pollfd){ flows[i].ended ? -1 : flows[i].from, POLLIN, 0 };
		if (poll(events, 2, IDLE_TIMEOUT_MS) <= 0)
			return;
		for (int i = 0; i < 2; i++)
			if (events[i].revents && !move(&flows[i]))
				return;
	}
}

void
proxy_serve(int guest, const struct strvec *rules)
{
	BUF_AUTO struct buf input = { 0 };
	struct proxy_request request = { 0 };
	size_t head = read_head(guest, &input);
	struct error err;

	if (!proxy_parse_request(input.data, head, &request)) {
		refuse(guest, 400, "sbx: only CONNECT and http:// requests can be proxied");
		return;
	}

	int server = proxy_dial(&request, proxy_match(rules, &request.target), &err);

	if (server < 0) {
		bool refused = error_is(&err, "refused");
		AUTO_FREE char *reason =
		    xformat("sbx: %s %s:%d: %s", refused ? "refused" : "cannot reach",
		        request.target.host, request.target.port, err.message);

		refuse(guest, refused ? 403 : 502, reason);
		return;
	}

	struct flow flows[2] = { { guest, server, request.head }, { server, guest } };

	buf_add(&flows[0].held, input.data + head, input.len - head);
	if (request.tunnel)
		buf_add_string(&flows[1].held, "HTTP/1.1 200 Connected\r\n\r\n");
	relay(flows);
	buf_release(&flows[0].held);
	buf_release(&flows[1].held);
}
