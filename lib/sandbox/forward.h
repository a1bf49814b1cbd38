/* Serves ports of a guest on the host's loopback.  Connections only ever go inwards. */
#pragma once
#include "sandbox/backend.h"

#define FORWARD_HOST "127.0.0.1"

struct forward_port {
	int local; /* 0 for any free one */
	int guest;
};

struct forwarder;

/* Starts listening, and fills in each local port that was 0.  Returns NULL on failure. */
struct forwarder *forwarder_open(
    const struct sbx *box, struct forward_port *ports, size_t count, struct error *err);
/* Serves connections until the sandbox has ended. */
int forwarder_serve(struct forwarder *forwarder, struct error *err);
void forwarder_close(struct forwarder *forwarder);
