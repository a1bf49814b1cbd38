#include "mcp/protocol.h"

#include <math.h>
#include <string.h>

#include "mcp/catalog.h"
#include "mcp/content.h"

#define META "io.modelcontextprotocol/"
#define MODERN_VERSION "2026-07-28"

enum {
	PARSE_ERROR = -32700,
	INVALID_REQUEST = -32600,
	METHOD_NOT_FOUND = -32601,
	INVALID_PARAMS = -32602,
	UNSUPPORTED_VERSION = -32022
};

/* The newest comes first, and is offered to a client that asks for none of these. */
static const char *const handshake_versions[] = { "2025-11-25", "2025-06-18", "2025-03-26",
	"2024-11-05" };

static bool
is_text(jv value, const char *text)
{
	return (size_t)json_length(value) == strlen(text) &&
	    strcmp(json_string(value, ""), text) == 0;
}

static jv
server_info(void)
{
	return json_object("name", json_text("sbx"), "version", json_text(SBX_VERSION));
}

/* A client that shares no modern version falls back to a handshake only if it finds one here. */
static jv
all_versions(void)
{
	jv versions = jv_array();

	json_push(&versions, json_text(MODERN_VERSION));
	for (size_t i = 0; i < COUNT(handshake_versions); i++)
		json_push(&versions, json_text(handshake_versions[i]));
	return versions;
}

static bool
has_handshake(jv version)
{
	for (size_t i = 0; i < COUNT(handshake_versions); i++)
		if (is_text(version, handshake_versions[i]))
			return true;
	return false;
}

/* json_set() would leave out an id that is null. */
static jv
envelope(jv id, const char *key, jv value)
{
	jv reply =
	    jv_object_set(json_object("jsonrpc", json_text("2.0")), json_text("id"), jv_copy(id));

	json_set(&reply, key, value);
	return reply;
}

jv
mcp_reply(const struct mcp_request *request, jv result)
{
	if (request->modern) {
		json_set(&result, "resultType", json_text("complete"));
		json_set(&result, "_meta", json_object(META "serverInfo", server_info()));
	}
	return envelope(request->id, "result", result);
}

static void
answer(struct mcp_request *request, jv result)
{
	request->action = MCP_REPLY;
	request->body = mcp_reply(request, result);
}

static void
refuse(struct mcp_request *request, int code, const char *message, jv data)
{
	request->action = MCP_REPLY;
	request->body = envelope(request->id, "error",
	    json_object("code", json_count(code), "message", json_text(message), "data", data));
}

static void
refuse_name(struct mcp_request *request, int code, const char *kind, jv name)
{
	AUTO_FREE char *message = xformat("there is no %s '%.100s'", kind, json_string(name, ""));

	refuse(request, code, message, jv_null());
}

/* The descriptions depend on the options, so a client must not keep them for the next server. */
static jv
uncached(const struct mcp_request *request, jv result)
{
	if (request->modern) {
		json_set(&result, "ttlMs", json_count(0));
		json_set(&result, "cacheScope", json_text("private"));
	}
	return result;
}

static jv
introduction(jv catalog)
{
	return json_object("capabilities", json_object("tools", jv_object()), "instructions",
	    jv_copy(json_at(catalog, "instructions")));
}

static void
initialize(struct mcp_request *request, jv catalog, jv params)
{
	jv asked = json_at(params, "protocolVersion"), result = introduction(catalog);

	json_set(&result, "protocolVersion",
	    has_handshake(asked) ? jv_copy(asked) : json_text(handshake_versions[0]));
	json_set(&result, "serverInfo", server_info());
	answer(request, result);
}

static void
discover(struct mcp_request *request, jv catalog)
{
	jv result = introduction(catalog);

	request->modern = true;
	json_set(&result, "supportedVersions", all_versions());
	answer(request, uncached(request, result));
}

static void
call_tool(struct mcp_request *request, jv catalog, jv params)
{
	jv entry = mcp_catalog_find(catalog, json_at(params, "name"));
	JSON_AUTO jv arguments =
	    json_has(params, "arguments") ? jv_copy(json_at(params, "arguments")) : jv_object();
	struct error err;

	if (!json_has(entry, "")) {
		refuse_name(request, INVALID_PARAMS, "tool", json_at(params, "name"));
	} else if (mcp_check_arguments(entry, arguments, &err) < 0) {
		/* A model sees a result and can correct itself, but may never see an error. */
		answer(request, mcp_failure(err.message));
	} else {
		request->action = MCP_CALL;
		request->tool = json_string(entry, "name");
		request->body = json_take(&arguments);
	}
}

/* Returns false after refusing the request. */
static bool
accept_version(struct mcp_request *request, jv meta)
{
	jv version = json_key(meta, META "protocolVersion");

	if (!json_has(version, "") || has_handshake(version))
		return true;
	if (json_is(version, JSON_STRING) && !is_text(version, MODERN_VERSION))
		refuse(request, UNSUPPORTED_VERSION,
		    "that version of the protocol is not supported",
		    json_object("supported", all_versions(), "requested", jv_copy(version)));
	else if (!json_is(version, JSON_STRING) ||
	    !json_is(json_key(meta, META "clientCapabilities"), JSON_OBJECT))
		refuse(request, INVALID_PARAMS,
		    "'_meta' needs the protocol's version and the client's capabilities",
		    jv_null());
	else
		request->modern = true;
	return request->modern;
}

static void
dispatch(struct mcp_request *request, jv catalog, jv method, jv params)
{
	if (json_has(params, "") && !json_is(params, JSON_OBJECT))
		refuse(request, INVALID_PARAMS, "'params' must be an object", jv_null());
	else if (is_text(method, "initialize"))
		initialize(request, catalog, params);
	else if (!accept_version(request, json_at(params, "_meta")))
		return;
	else if (is_text(method, "server/discover"))
		discover(request, catalog);
	else if (is_text(method, "ping"))
		answer(request, jv_object());
	else if (is_text(method, "tools/list"))
		answer(request,
		    uncached(request, json_object("tools", jv_copy(json_at(catalog, "tools")))));
	else if (is_text(method, "tools/call"))
		call_tool(request, catalog, params);
	else
		refuse_name(request, METHOD_NOT_FOUND, "method", method);
}

/* libjq 1.6 would round a larger number, and the reply would then answer another request. */
static bool
is_id(jv id)
{
	double number = json_number(id, "");

	return json_is(id, JSON_STRING) ||
	    (json_is(id, JSON_NUMBER) && fabs(number) < 0x1p53 && number == floor(number));
}

static bool
has_key(jv message, const char *key)
{
	JSON_EACH_KEY (each, message)
		if (strcmp(each.key, key) == 0)
			return true;
	return false;
}

struct mcp_request
mcp_understand(jv catalog, jv message, const struct error *unread)
{
	jv id = json_at(message, "id"), method = json_at(message, "method");
	struct mcp_request request = { MCP_IGNORE, is_id(id) ? jv_copy(id) : jv_null(), jv_null() };
	bool is_notification = !has_key(message, "id");

	if (unread) {
		refuse(&request, error_is(unread, "too_large") ? INVALID_REQUEST : PARSE_ERROR,
		    unread->message, jv_null());
	} else if (!json_has(method, "") &&
	    (has_key(message, "result") || has_key(message, "error"))) {
		/* We ask nothing.  To answer a stray reply could start an endless exchange. */
	} else if (!is_text(json_at(message, "jsonrpc"), "2.0") || !json_is(method, JSON_STRING)) {
		refuse(&request, INVALID_REQUEST,
		    "a message must be one object, with \"jsonrpc\": \"2.0\" and a method",
		    jv_null());
	} else if (is_notification && is_text(method, "notifications/cancelled")) {
		request.action = MCP_CANCEL;
		request.id = jv_copy(json_at(message, "params.requestId"));
	} else if (is_id(id)) {
		dispatch(&request, catalog, method, json_at(message, "params"));
	} else if (!is_notification) {
		refuse(&request, INVALID_REQUEST,
		    "an id must be a string, or a whole number below 2^53", jv_null());
	}
	return request;
}

void
mcp_request_release(struct mcp_request *request)
{
	json_release(&request->id);
	json_release(&request->body);
}
