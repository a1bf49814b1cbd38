#include "check/survey.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "lang/language.h"
#include "lang/table.h"
#include "tree/tree.h"

#define NOT_THE_PROJECTS "@(.*|node_modules|site-packages|target|vendor|testdata|fixtures)"
/* A file that is named as a test outweighs any number of others. */
#define TEST_WEIGHT 1e7

struct survey {
	struct tree_sink sink;
	jv weights; /* by ending */
};

static int
weigh(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct survey *survey = (struct survey *)sink;
	const char *name = basename(entry->path), *ending = strrchr(name, '.');

	(void)err;
	if (fnmatch(NOT_THE_PROJECTS, name, FNM_EXTMATCH) == 0)
		return TREE_SKIP;
	if (entry->type != TREE_FILE || !ending)
		return 0;

	jv earlier = json_key(survey->weights, ending);
	double weight = (json_has(earlier, "") ? json_number(earlier, "") : 0) +
	    (fnmatch(SURVEY_TEST_NAME, name, FNM_EXTMATCH) == 0 ? TEST_WEIGHT : 1);

	survey->weights = jv_object_set(survey->weights, json_text(ending), jv_number(weight));
	return 0;
}

/* Data ranks 0.  A language with a test runner ranks above one without. */
static int
rank_of(const char *ending)
{
	LANGUAGE_AUTO struct language language = { 0 };
	struct error ignored;

	if (language_find_entry(NULL, ending, &language, &ignored) < 0 ||
	    !entry_has_ending(language.entry, ending))
		return 0;
	return 1 + json_has(language.entry, "suite");
}

char *
survey_ending(const char *directory)
{
	struct survey survey = { { weigh }, jv_object() };
	struct error ignored;
	char *best = NULL;
	double most = 0;
	int highest = 1;

	tree_walk(directory, TREE_ANY_DEPTH, &survey.sink, &ignored);
	JSON_EACH_KEY (each, survey.weights) {
		double weight = json_number(each.value, "");
		int rank = rank_of(each.key);

		if (rank < highest || (rank == highest && weight <= most))
			continue;
		free(best);
		best = xformat("%s", each.key);
		most = weight;
		highest = rank;
	}
	json_release(&survey.weights);
	return best;
}
