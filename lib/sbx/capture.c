#include "sbx/capture.h"

#include <sys/param.h>

#include "text.h"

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

void
capture_store(const struct capture *capture, jv *result, const char *name)
{
	AUTO_FREE char *exact = xformat("%s_base64", name), *size = xformat("%s_bytes", name);
	BUF_AUTO struct buf cut = { 0 };
	const struct buf *kept = &capture->head;

	if (capture->total > capture->limit) {
		text_join_ends(
		    &cut, &capture->head, &capture->tail, capture->total, capture->limit);
		kept = &cut;
	}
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
