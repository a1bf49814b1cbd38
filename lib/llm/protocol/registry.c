/* The protocols that a row of providers.json can name.  The first is the default. */
#include <string.h>

#include "llm/protocol/protocol.h"

extern const struct protocol openai_protocol, anthropic_protocol;

const struct protocol *const protocols[] = { &openai_protocol, &anthropic_protocol, NULL };

const struct protocol *
protocol_of(const struct provider *provider, struct error *err)
{
	const char *name = json_string(provider->row, "protocol");
	BUF_AUTO struct buf known = { 0 };

	for (const struct protocol *const *each = protocols; *each; each++) {
		if (!json_has(provider->row, "protocol") || strcmp(name, (*each)->name) == 0)
			return *each;
		buf_format(&known, "%s%s", known.len ? " or " : "", (*each)->name);
	}
	error_set(err, "invalid_config", "in providers.json, the protocol of '%s' must be %s",
	    provider->name, known.data);
	return NULL;
}
