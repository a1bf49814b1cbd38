#include "sandbox/capture.h"

#include <stdint.h>
#include <sys/param.h>

#include "base/text.h"
#include "record/limits.h"

void
capture_add(struct capture *capture, const char *bytes, size_t len)
{
	capture->total += len;
	buf_add(&capture->head, bytes, MIN(len, capture->limit - capture->head.len));
	buf_add(&capture->tail, bytes, len);
	/* Trimming only at twice the size keeps the copying linear. */
	if (capture->tail.len > 2 * capture->limit)
		buf_drop_front(&capture->tail, capture->tail.len - capture->limit);
}

/* Returns the head if it holds the whole stream.  Otherwise joins both ends in *cut. */
static const struct buf *
kept_bytes(const struct capture *capture, struct buf *cut)
{
	if (capture->total <= capture->limit)
		return &capture->head;
	text_join_ends(cut, &capture->head, &capture->tail, capture->total, capture->limit);
	return cut;
}

/* Returns how many bytes the capture's text and base64 take in a record. */
static size_t
stored_size(const struct capture *capture)
{
	BUF_AUTO struct buf cut = { 0 }, repaired = { 0 };
	const struct buf *kept = kept_bytes(capture, &cut);

	if (text_valid_len(kept->data, kept->len) == kept->len)
		return json_escaped_size(kept->data, kept->len);
	text_repair(&repaired, kept->data, kept->len);
	return json_escaped_size(repaired.data, repaired.len) + (kept->len + 2) / 3 * 4;
}

bool
capture_fit(struct capture streams[2], jv record)
{
	/* A byte takes at most six as an escape, and two in base64. */
	size_t most = 8 * (streams[0].head.len + streams[1].head.len);
	size_t room = record_room(record, most), asked = streams[0].limit, size;

	while (room < most && (size = stored_size(&streams[0]) + stored_size(&streams[1])) > room) {
		size_t longest = MIN(streams[0].limit, MAX(streams[0].total, streams[1].total));

		streams[0].limit = streams[1].limit = (uint64_t)longest * room / size * 19 / 20;
	}
	return streams[0].limit < asked;
}

void
capture_store(const struct capture *capture, jv *result, const char *name)
{
	AUTO_FREE char *exact = xformat("%s_base64", name), *size = xformat("%s_bytes", name);
	BUF_AUTO struct buf cut = { 0 };
	const struct buf *kept = kept_bytes(capture, &cut);

	json_set(result, name, json_bytes(kept->data, kept->len));
	if (text_valid_len(kept->data, kept->len) < kept->len)
		json_set(result, exact, json_base64(kept->data, kept->len));
	json_set(result, size, json_count((long long)capture->total));
}

void
capture_release(struct capture *capture)
{
	buf_release(&capture->head);
	buf_release(&capture->tail);
}
