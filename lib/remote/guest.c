#include "remote/guest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "config/paths.h"
#include "remote/job.h"

struct guest_piece
guest_piece(long long number)
{
	struct guest_piece piece = { 0 };

	for (int i = 5; i >= 0; i--, number /= 26)
		piece.name[i] = (char)('a' + number % 26);
	return piece;
}

void
guest_answer_release(struct guest_answer *answer)
{
	buf_release(&answer->bytes[0]);
	buf_release(&answer->bytes[1]);
}

/* Reads what the shell's `times` printed, as in "0m1.250000s 0m0.010000s". */
static long long
parse_cpu_ms(const char *text)
{
	char minutes[2][7], seconds[2][13];
	double total = 0;

	if (!(text = strstr(text, "sbx-cpu ")) ||
	    sscanf(text, "sbx-cpu %6[0-9]m%12[0-9.]s %6[0-9]m%12[0-9.]s", minutes[0], seconds[0],
	        minutes[1], seconds[1]) != 4)
		return -1;
	for (int i = 0; i < 2; i++)
		total += 60 * strtod(minutes[i], NULL) + strtod(seconds[i], NULL);
	return (long long)(total * 1000);
}

int
guest_parse(const char *text, struct guest_answer *answer)
{
	char code[4], waiting[10], names[2][7], sizes[2][9];
	int len = 0;

	answer->cpu_ms = parse_cpu_ms(text);
	/* The provider's shell may print something of its own first. */
	if (!(text = strstr(text, "sbx-job ")) ||
	    sscanf(text, "sbx-job %15[a-z] %3[0-9] %9[0-9] %6[a-z] %8[0-9] %6[a-z] %8[0-9]%n",
	        answer->state, code, waiting, names[0], sizes[0], names[1], sizes[1], &len) != 7)
		return -1;
	answer->code = (int)strtol(code, NULL, 10) & 255;
	answer->waiting = strtol(waiting, NULL, 10);
	text += len;
	for (int i = 0; i < 2; i++) {
		const char *end = strchr(text, ':');
		long long number = 0;

		if ((answer->cut = !end))
			return -1;

		AUTO_FREE char *encoded = xformat("%.*s", (int)(end - text), text);

		if (base64_decode(&answer->bytes[i], encoded) < 0)
			return -1;
		for (const char *letter = names[i]; *letter; letter++)
			number = number * 26 + *letter - 'a';
		answer->sizes[i] = number * JOB_PIECE + strtol(sizes[i], NULL, 10);
		text = end + 1;
	}
	return 0;
}

int
guest_call(struct cloud *cloud, jv machine, const char *const *words, long long wait_ms,
    struct guest_answer *answer, struct error *err)
{
	struct buf *script = &cloud->call_script;
	STRVEC_AUTO struct strvec argv = { 0 };
	JSON_AUTO jv output = jv_null();

	cloud->last = (struct api_outcome){ 0 };
	if (!script->len && share_shipped_text("guest/call.sh", script, err) < 0)
		return -1;
	strvec_add(&argv, "/bin/sh");
	strvec_add(&argv, "-c");
	strvec_add(&argv, script->data);
	strvec_add(&argv, "sbx");
	while (*words)
		strvec_add(&argv, *words++);
	if (cloud->provider->run(cloud, machine, &argv, wait_ms, &output, err) < 0)
		return -1;
	if (!answer || guest_parse(json_string(output, ""), answer) == 0)
		return 0;
	cloud->last.unsure = true;

	AUTO_FREE char *printed = api_quote(cloud, json_string(output, ""));

	return fail_for_now(err, "provider_error",
	    "%s did not run our script to its end, which printed '%.300s'", cloud->name, printed);
}

static void
add_setting(struct buf *text, const char *name, const char *value)
{
	BUF_AUTO struct buf word = { 0 };

	text_add_shell_word(&word, value);
	buf_format(text, "%s=%s\n", name, word.data + 1);
}

int
guest_program(struct cloud *cloud, const struct sbx_command *command, bool is_transfer,
    struct buf *program, struct error *err)
{
	AUTO_FREE char *cwd = sbx_join(SBX_WORKDIR, command->cwd ? command->cwd : "");
	BUF_AUTO struct buf text = { 0 }, script = { 0 };

	if (share_shipped_text("guest/supervise.sh", &script, err) < 0)
		return -1;
	buf_format(&text, "id=$1 limit=%lld piece=%d kept=%lld\n", (command->timeout_ms + 9) / 10,
	    JOB_PIECE, command->keep ? command->keep / JOB_PIECE + 2 : 0);
	add_setting(&text, "unwrap", cloud->provider->text_only ? "base64 -d" : "cat");
	add_setting(
	    &text, "stored_env", cloud->provider->lacks_env && !is_transfer ? STORED_ENV : "");
	add_setting(&text, "workdir", SBX_WORKDIR);
	add_setting(&text, "cwd", cwd);
	buf_add_string(&text, "set_default_env() { export");
	for (const char *const *pair = default_env; *pair; pair++) {
		int len = (int)strcspn(*pair, "=");

		buf_format(&text, " \"%.*s=${%.*s-%s}\"", len, *pair, len, *pair, *pair + len + 1);
	}
	buf_add_string(&text, "; }\nset --");
	for (size_t i = 0; i < command->env.count; i++)
		text_add_shell_word(&text, command->env.at[i]);
	/* env(1) would mistake a command name with an = for a variable. */
	if (strchr(command->argv.at[0], '='))
		buf_add_string(&text, " /bin/sh -c 'exec \"$@\"' sh");
	for (size_t i = 0; i < command->argv.count; i++)
		text_add_shell_word(&text, command->argv.at[i]);
	buf_format(&text, "\n%s", script.data);
	base64_encode(program, text.data, text.len);
	return 0;
}

int
guest_upload(struct cloud *cloud, jv machine, const char *token, const char *name,
    const struct buf *bytes, bool encode, struct error *err)
{
	AUTO_FREE char *path = xformat("/tmp/.sbx-%s.%s", token, name);
	BUF_AUTO struct buf text = { 0 };

	if (encode)
		base64_encode(&text, bytes->data, bytes->len);
	if (cloud->provider->write(cloud, machine, path, encode ? &text : bytes, err) == 0)
		return 0;
	if (MENTIONS(err->message, "no space left"))
		error_set(err, "disk_full", "%s", err->message);
	return check_gone(cloud, machine, err);
}

static int
encode(struct cloud *cloud, jv machine, const char *id, const char *piece, struct error *err)
{
	for (int failures = 1;; failures++) {
		GUEST_ANSWER_AUTO struct guest_answer answer = { 0 };

		if (guest_call(cloud, machine, (const char *[]){ id, "encode", piece, NULL }, 0,
		        &answer, err) == 0)
			return 0;
		if (!cloud->last.unsure || failures == MAX_FAILURES ||
		    api_back_off(cloud, failures, err) < 0)
			return -1;
	}
}

int
guest_download(struct cloud *cloud, jv machine, const char *id, int stream, long long number,
    struct buf *bytes, struct error *err)
{
	AUTO_FREE char *piece = xformat("%d.%s", stream, guest_piece(number).name);
	AUTO_FREE char *path =
	    xformat("/tmp/.sbx-jobs/%s/%s%s", id, cloud->provider->text_only ? "text." : "", piece);
	BUF_AUTO struct buf text = { 0 };

	if ((cloud->provider->text_only && encode(cloud, machine, id, piece, err) < 0) ||
	    cloud->provider->read(
	        cloud, machine, path, cloud->provider->text_only ? &text : bytes, err) < 0)
		return check_gone(cloud, machine, err);
	if (cloud->provider->text_only && base64_decode(bytes, buf_string(&text)) < 0)
		return fail(err, "protocol_error", "the sandbox sent malformed output");
	return 0;
}
