/* What sbx-check does once for all records, with the host's paths that hold tests and answers. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "check/secrecy.h"
#include "ops/check/check.h"
#include "repo/setup-files.h"

/* The --put paths as they were given, and the paths that no program may read. */
static struct strvec given_puts, withheld;
static const char *visible_suite;

char *
check_place_of(const char *host_path)
{
	AUTO_FREE char *in_repo = sbx_place_in(sbx_repo, host_path);

	if (in_repo)
		return sbx_plain_path(in_repo);
	for (size_t i = 0; i < given_puts.count; i++) {
		AUTO_FREE char *rest = sbx_place_in(given_puts.at[i], host_path),
		               *name = sbx_copy_name(given_puts.at[i]);

		if (rest)
			return sbx_join(name, rest);
	}

	AUTO_FREE char *within = sbx_place_in(visible_suite, host_path),
	               *top = sbx_copy_name(within ? visible_suite : host_path);

	return sbx_join(top, within ? within : "");
}

static bool
overlaps(const char *shown, const char *real)
{
	AUTO_FREE char *root = realpath(shown, NULL);

	return root && (sbx_path_beneath(real, root) || sbx_path_beneath(root, real));
}

/* Returns a host path that every sandbox sees and that holds this one or lies in it, or NULL. */
static char *
exposing_path(const char *real)
{
	const char *system = sbx_spec.image ? sbx_spec.image : "/usr";
	JSON_AUTO jv unnamed = setup_files_unnamed(&sbx_spec.setup_files, sbx_repo);

	for (size_t i = 0; i <= sbx_spec.mounts.count; i++) {
		const char *shown = i < sbx_spec.mounts.count ? sbx_spec.mounts.at[i] : system;

		if (overlaps(shown, real))
			return xformat("%s", shown);
	}
	for (size_t i = 0; i < sbx_spec.setup_files.count; i++)
		if (overlaps(sbx_spec.setup_files.at[i], real))
			return xformat("%s", sbx_spec.setup_files.at[i]);
	JSON_EACH (path, unnamed)
		if (overlaps(json_string(path.value, ""), real))
			return sbx_plain_path(json_string(path.value, ""));
	return NULL;
}

static int
withhold(struct check_flags *flags, const char *option, const char *path, struct error *err)
{
	AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;

	if (!real)
		return path ? fail_errno(err, "cannot read %s '%.800s'", option, path) : 0;
	strvec_add(&withheld, path);

	AUTO_FREE char *shown = exposing_path(real);
	AUTO_FREE char *repo_within = sbx_repo ? sbx_place_in(real, sbx_repo) : NULL;
	const char *readable = repo_within ? sbx_repo : shown;

	if (readable && strcmp(option, "--hidden") == 0)
		return fail(err, "usage",
		    "--hidden '%.500s' would not be hidden, since sandboxes can read '%.500s'; move it",
		    path, readable);
	if (shown)
		say("warning: the program can read %s '%s', since sandboxes can read '%s'", option,
		    path, shown);
	flags->exposed |= shown != NULL;
	return 0;
}

static int
validate(const struct check_flags *flags, struct error *err)
{
	if (!!flags->exec.line + !!flags->tests + !!flags->cases > 1)
		return fail(err, "usage", "give only one of --check, --tests and --cases");
	if (flags->exec.line && text_is_blank(flags->exec.line))
		return fail(err, "usage", "--check is empty, so every program would pass it");
	if (flags->checker && text_is_blank(flags->checker))
		return fail(err, "usage", "--checker is empty, so every answer would pass it");
	if (flags->checker && flags->compare)
		return fail(err, "usage", "--checker judges in place of --compare; give one");
	if ((flags->stage || flags->staged) && !(flags->reuse && sbx_repo))
		return fail(err, "usage", "--stage and --staged need --reuse and --repo");
	if (flags->stage && (flags->staged || flags->baseline))
		return fail(err, "usage", "--stage checks nothing, so it takes no --%s",
		    flags->staged ? "staged" : "baseline");
	return 0;
}

int
check_prepare(struct check_flags *flags, struct error *err)
{
	/* A repository's own tests are among its files. */
	AUTO_FREE char *in_repo = flags->tests ? sbx_place_in(sbx_repo, flags->tests) : NULL;

	if (validate(flags, err) < 0 ||
	    withhold(flags, "--tests", in_repo ? NULL : flags->tests, err) < 0 ||
	    withhold(flags, "--cases", flags->cases, err) < 0)
		return -1;
	for (size_t i = 0; i < flags->hidden.count; i++) {
		const char *path = flags->hidden.at[i];

		if (withhold(flags, "--hidden", path, err) < 0)
			return -1;
		strvec_add(
		    secrecy_holds_cases(path) ? &flags->hidden_cases : &flags->hidden_suites, path);
	}
	if ((visible_suite = flags->tests))
		secrecy_exclude(visible_suite, &flags->hidden, &flags->hidden_copies);
	if (sbx_repo)
		secrecy_exclude(sbx_repo, &withheld, &sbx_excluded);
	given_puts = flags->checker_puts = flags->puts;
	flags->puts = (struct strvec){ 0 };
	secrecy_filter_puts(&given_puts, &withheld, &flags->puts, &sbx_excluded);
	return 0;
}
