#include "base/secrets.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define LONGEST_LINE 65536
#define LONGEST_ESCAPE 6 /* \u002f */
#define SHORTEST_TOKEN 8 /* a shorter name with no password is a user's, such as "git" */

/* The USER:PASSWORD of a URL.  The secret is the password, or else a token given as the user. */
struct login {
	const char *start, *secret, *secret_end, *end;
};

/*
 * Returns the "@" that ends the login, or NULL.  People leave "@" and "/" unescaped in a password,
 * so a slash starts the path only if it follows a port.
 */
static const char *
end_of_login(const char *start)
{
	const char *end = NULL;
	bool in_password = false;

	for (const char *at = start; (unsigned char)*at > ' ' && !text_starts(at, "://"); at++) {
		if (*at == '@')
			end = at;
		else if (*at == ':' && !in_password)
			in_password = *start != '[' && at[1 + strspn(at + 1, "0123456789")] != '/';
		else if (strchr("/?#\"',", *at) && (end || !in_password))
			break;
	}
	return end;
}

/* Finds the next login that has a secret.  The text ends in a NUL, but may hold others. */
static bool
next_login(const char *at, const char *end, struct login *login)
{
	while ((at = memmem(at, end - at, "://", 3))) {
		login->start = at += 3;
		if (!(login->end = end_of_login(at)))
			continue;

		const char *colon = memchr(at, ':', login->end - at);
		bool has_password = colon && colon + 1 < login->end;

		login->secret = has_password ? colon + 1 : at;
		login->secret_end = colon && !has_password ? colon : login->end;
		if (has_password || login->secret_end - at >= SHORTEST_TOKEN)
			return true;
	}
	return false;
}

static void
add_without_passwords(struct buf *out, const char *at, const char *end)
{
	for (struct login login; next_login(at, end, &login); at = login.secret_end) {
		buf_add(out, at, login.secret - at);
		buf_add_string(out, "***");
	}
	buf_add(out, at, end - at);
}

char *
without_passwords(const char *string)
{
	struct buf safe = { 0 };

	add_without_passwords(&safe, string, string + strlen(string));
	return safe.data;
}

/*
 * Keeps the longest secrets first.  If a short one inside a long one were hidden first, the rest of
 * the long one would stay visible.
 */
static void
add(struct secrets *secrets, const char *secret)
{
	struct strvec *known = &secrets->known;
	const char *copy = xformat("%s", secret);

	strvec_add(known, copy);
	for (size_t i = known->count - 1; i > 0 && strlen(known->at[i - 1]) < strlen(copy); i--) {
		known->at[i] = known->at[i - 1];
		known->at[i - 1] = copy;
	}
}

/* Adds each line as a secret of its own, because streams are searched line by line. */
static void
add_lines(struct secrets *secrets, const char *text)
{
	AUTO_FREE char *lines = xformat("%s", text);
	char *rest;

	for (char *line = strtok_r(lines, "\r\n", &rest); line;
	     line = strtok_r(NULL, "\r\n", &rest))
		add(secrets, line);
}

/* Adds the secret in three forms: as typed, URL-decoded, and as in an Authorization header. */
static void
add_login(struct secrets *secrets, const struct login *login)
{
	AUTO_FREE char *typed =
	    xformat("%.*s", (int)(login->secret_end - login->secret), login->secret);
	AUTO_FREE char *whole = xformat("%.*s", (int)(login->end - login->start), login->start);
	BUF_AUTO struct buf meant = { 0 }, pair = { 0 }, header = { 0 };

	text_decode_url(&meant, typed);
	text_decode_url(&pair, whole);
	buf_add_string(&pair, strchr(whole, ':') ? "" : ":");
	base64_encode(&header, pair.data, pair.len);
	add(secrets, typed);
	add(secrets, meant.data);
	add(secrets, header.data);
}

void
secrets_add_urls(struct secrets *secrets, const char *text)
{
	const char *end = text + strlen(text);

	for (struct login login; next_login(text, end, &login); text = login.end)
		add_login(secrets, &login);
}

void
secrets_add_variable(struct secrets *secrets, const char *pair)
{
	const int flags = FNM_EXTMATCH | FNM_CASEFOLD;
	AUTO_FREE char *name = xformat("%.*s", (int)strcspn(pair, "="), pair);
	const char *value = pair + strlen(name) + (pair[strlen(name)] == '=');
	/* A proxy may be given without a scheme. */
	AUTO_FREE char *url = xformat("%s%s", fnmatch("*_proxy", name, flags) ? "" : "://", value);

	if (fnmatch("*@(KEY|TOKEN|PASSWORD|SECRET)", name, flags) == 0)
		add_lines(secrets, value);
	secrets_add_urls(secrets, url);
}

void
secrets_release(struct secrets *secrets)
{
	for (size_t i = 0; i < secrets->known.count; i++)
		free((char *)secrets->known.at[i]);
	strvec_release(&secrets->known);
}

/* Hides the secrets in held, and moves all but its last `kept` bytes to out. */
static void
release_held(const struct secrets *secrets, struct buf *held, size_t kept, struct buf *out)
{
	BUF_AUTO struct buf safe = { 0 };

	for (size_t i = 0; i < secrets->known.count; i++)
		text_hide(held, secrets->known.at[i]);
	/* A password that is too short for text_hide() is still known by its place in a URL. */
	add_without_passwords(&safe, buf_string(held), buf_string(held) + held->len);
	kept = kept < safe.len ? kept : safe.len;
	buf_add(out, safe.data, safe.len - kept);
	buf_resize(held, 0);
	buf_add(held, safe.data + safe.len - kept, kept);
}

void
secrets_filter(
    const struct secrets *secrets, struct buf *held, const char *bytes, size_t len, struct buf *out)
{
	size_t lines = len;

	if (!secrets->known.count) {
		buf_add(out, bytes, len);
		return;
	}
	while (lines > 0 && bytes[lines - 1] != '\n' && bytes[lines - 1] != '\r')
		lines--;
	buf_add(held, bytes, lines);
	if (lines || !bytes)
		release_held(secrets, held, 0, out);
	if (lines < len)
		buf_add(held, bytes + lines, len - lines);

	/*
	 * Keep back enough for the longest secret when fully escaped.  That covers any whole login
	 * too, since each login is known in base64.
	 */
	size_t reach = LONGEST_ESCAPE * strlen(secrets->known.at[0]);

	if (held->len > LONGEST_LINE + 2 * reach)
		release_held(secrets, held, reach, out);
}
