/* A connection to one cloud service, and the HTTP requests that are made through it. */
#pragma once
#include "http/http.h"
#include "json/json.h"

/* What became of a request. */
struct api_outcome {
	long status;  /* 0 if no answer came */
	bool unsure;  /* The request failed, but the server may have carried it out. */
	bool ongoing; /* The server may still be working on it. */
};

/* All the state of one connection.  Each sbx-remote process has one. */
struct cloud {
	const struct provider *provider;
	const char *name; /* the provider's, for ids and messages */
	char *url, *key;  /* NULL until api_start() */
	/*
	 * Becomes readable when the tool cancels.  Every wait polls it.  Work that must finish in
	 * any case, such as cleaning up, sets it to -1 for that time.
	 */
	int cancel_fd;
	struct api_outcome last; /* of the latest request */

	/* The sandboxes to delete if the tool goes away, by id. */
	jv owned;
	/* The machine that was last seen ready, so that further requests need not look it up. */
	jv ready_machine;
	/* A setup that failed is not run again, since it would fail for every record of a batch. */
	struct error setup_failure;
	char failed_setup[33]; /* its key */
	/* The text of share/guest/call.sh, once it has been read. */
	struct buf call_script;
	/* Limits on one call into a guest.  They shrink if the service cuts calls short. */
	long long max_wait_ms, max_output;
};

struct cloud cloud_new(const struct provider *provider);
void cloud_release(struct cloud *cloud);
/* Reads the address and the key from the environment, and checks them. */
int api_start(struct cloud *cloud, struct error *err);

struct call {
	const char *method;
	char *path;                    /* below the service's URL, or a whole URL; is freed */
	jv body;                       /* is sent if it is an object, and is freed */
	const struct http_part *parts; /* a multipart form, in place of a body */
	bool once;                     /* The server must not carry it out twice. */
	bool must_finish;              /* Cancelling stops retries, but not a request in flight. */
	long long extra_ms;            /* is added to the timeout, SBX_PATIENCE */
	jv *reply;                     /* receives the answer as JSON; may be NULL */
	struct buf *bytes;             /* receives the answer as bytes; may be NULL */
};
#define TRANSFER_MS 120000 /* the extra_ms for a piece of a file */
#define MAX_FAILURES 6

/* Makes the request, and repeats it for as long as that is safe and may help. */
int api_call(struct cloud *cloud, const struct call *call, struct error *err);
#define api(cloud, err, ...) api_call(cloud, &(struct call){ __VA_ARGS__ }, err)

/* How a service hands out a list. */
struct paging {
	const char *path;
	const char *parameter; /* of the query, which takes the cursor; NULL if there is one page */
	const char *items; /* the field of the answer that holds the page, or "" for all of it */
	const char *next;  /* the field that holds the next cursor */
	/* Whether an answer without that field is an empty page.  If this is NULL, none is. */
	bool (*is_empty)(jv reply);
};
/* Fetches one page.  An answer of any other shape is an error. */
int api_page(
    struct cloud *cloud, const struct paging *paging, jv *cursor, jv *page, struct error *err);
/* Fails because a list, or this part of it, has a shape that we do not know. */
int api_unknown_list(const struct cloud *cloud, jv part, struct error *err);

/* Returns a digest of the address and the key, which identifies the account.  Free it. */
char *api_account(const struct cloud *cloud);
/* Returns a copy of a server's text with the key hidden, which is safe to cut and show.  Free it.
 */
char *api_quote(const struct cloud *cloud, const char *text);
/* Whether the key may be sent to an address that the service named. */
bool api_may_trust(const struct cloud *cloud, const char *url);

bool is_cancelled(const struct cloud *cloud);
/* These two wait, and fail as "interrupted" if the tool cancels. */
int api_sleep(const struct cloud *cloud, long long ms, struct error *err);
int api_back_off(const struct cloud *cloud, int failures, struct error *err);
