#include "llm/task/redact.h"

#include <regex.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define SECRET_NAME "(key|token|secret|pass|pwd|auth|credential|signature)[a-z_-]{0,20}"
#define VALUE "(\"[^\"]*\"|'[^']*'|[^=[:space:]][^[:space:]]*)"

/* In each pattern, group 1 is the text before a secret, and the rest of the match is the secret. */
static const char *const patterns[] = {
	"(://)[^/[:space:]]+@",
	"(://[^/:[:space:]]+:)[0-9]*[^0-9/[:space:]][^[:space:]]*@", /* a password with a slash */
	"(" SECRET_NAME "=)" VALUE,
	"([[:space:]]--?[a-z-]{0,20}" SECRET_NAME " +)" VALUE,
	"((authorization|[_-]key|[_-]token): *(bearer +|basic +|token +)?)[^[:space:]\"']+",
	"([[:space:]](-u|--user) +[\"']?[^[:space:]:]{1,100}:)[^/[:space:]][^[:space:]]*",
};

static void
hide_matches(struct buf *text, const char *source)
{
	BUF_AUTO struct buf rest = *text;
	regmatch_t found[2];
	regex_t pattern;
	regoff_t done = 0;

	*text = (struct buf){ 0 };
	if (regcomp(&pattern, source, REG_EXTENDED | REG_ICASE) != 0)
		return;
	for (;; done = found[0].rm_eo) {
		found[0] = (regmatch_t){ done, (regoff_t)rest.len };
		if (regexec(&pattern, buf_string(&rest), COUNT(found), found, REG_STARTEND) != 0)
			break;
		buf_format(text, "%.*s***%s", found[1].rm_eo - done, rest.data + done,
		    rest.data[found[0].rm_eo - 1] == '@' ? "@" : "");
	}
	buf_add_string(text, buf_string(&rest) + done);
	regfree(&pattern);
}

void
redact_shell_line(struct buf *out, const char *line)
{
	buf_add_string(out, line);
	/* The user's shell may have put a variable's value anywhere in the line. */
	for (char **pair = environ; *pair; pair++) {
		AUTO_FREE char *name = xformat("%.*s", (int)strcspn(*pair, "="), *pair);

		if ((*pair)[strlen(name)] && MENTIONS(name, "key", "token", "secret", "pass"))
			text_hide(out, *pair + strlen(name) + 1);
	}
	for (size_t i = 0; i < COUNT(patterns); i++)
		hide_matches(out, patterns[i]);
}
