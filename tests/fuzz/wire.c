/* The init's protocol: a message, with its text or its fields, as either side would read it. */
#include <string.h>
#include <sys/socket.h>

#include "fuzz.h"
#include "local/processes.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	WIRE_AUTO struct wire_message message = { 0 };
	BUF_AUTO struct buf text = { 0 }, fields = { 0 };
	FD_AUTO int memfd = readable(data, size);
	struct error err;
	int pair[2];

	REQUIRE(
	    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair) == 0 && send(pair[0], data, size, 0) >= 0);
	if (wire_receive(pair[1], &message, size % 8 ? &text : NULL) > 0) {
		const struct buf named = wire_fields(&text);

		REQUIRE(text.len == size - sizeof message.header);
		FIELDS_EACH (value, &named, "feature")
			REQUIRE(value > text.data + strlen(buf_string(&text)) &&
			    value + strlen(value) <= text.data + text.len);
		wire_error(&message.header, buf_string(&text), &err);
		REQUIRE(*err.code && !strpbrk(err.code, " \"\n"));
	}
	close(pair[0]);
	close(pair[1]);
	REQUIRE(fields_from_memfd(memfd, &fields) == 0);
	FIELDS_EACH (value, &fields, "arg")
		REQUIRE(value > fields.data && value + strlen(value) <= fields.data + fields.len);
	fields_number(&fields, "procs");
	return 0;
}
