/* A client's bytes: however they are cut, they mean the same, and each reply is one line of JSON.
 */
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "fuzz.h"
#include "mcp/catalog.h"
#include "mcp/protocol.h"
#include "mcp/reader.h"
#include "mcp/tools.h"

static void
end_line(struct mcp_reader *reader, jv catalog, struct buf *log)
{
	JSON_AUTO jv message = jv_null(), again = jv_null();
	struct error err;
	int got = mcp_reader_end_line(reader, &message, &err);

	if (got == 0)
		return;

	MCP_REQUEST_AUTO struct mcp_request request =
	    mcp_understand(catalog, message, got < 0 ? &err : NULL);
	BUF_AUTO struct buf line = { 0 };

	json_dump(&line, request.body);
	buf_format(log, "%d %s\n", request.action, line.data);
	REQUIRE(got > 0 || json_has(request.body, "error.code"));
	if (request.action == MCP_CALL)
		REQUIRE(mcp_tool_find(request.tool) && json_is(request.body, JSON_OBJECT) &&
		    json_is(request.id, JSON_STRING | JSON_NUMBER));
	if (request.action != MCP_REPLY)
		return;
	REQUIRE(!strchr(line.data, '\n') && text_valid_len(line.data, line.len) == line.len);
	REQUIRE(json_parse(line.data, line.len, &again, NULL) == 0);
	REQUIRE(json_has(again, "result") != json_has(again, "error"));
}

static void
read_in_pieces(const char *bytes, size_t size, size_t piece, jv catalog, struct buf *log)
{
	struct mcp_reader reader = { 0 };

	for (size_t at = 0; at < size;) {
		size_t len = MIN(piece, size - at),
		       taken = mcp_reader_take(&reader, bytes + at, len);

		if (taken < len)
			end_line(&reader, catalog, log);
		at += taken + (taken < len);
	}
	end_line(&reader, catalog, log);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static jv catalog;
	BUF_AUTO struct buf whole = { 0 }, cut = { 0 };
	struct error err;

	REQUIRE(json_is(catalog, JSON_OBJECT) || mcp_catalog_load("", &catalog, &err) == 0);
	read_in_pieces((const char *)data, size, size, catalog, &whole);
	read_in_pieces((const char *)data, size, 1 + size % 7, catalog, &cut);
	REQUIRE(strcmp(buf_string(&whole), buf_string(&cut)) == 0);
	return 0;
}
