/*
 * The blocks are read in order.  Each one replaces the program so far, is joined to it, or is
 * skipped.  The choice depends on the names that the block defines and uses, and on the sentence
 * before it.
 */
#include "llm/answer/program.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "lang/pieces.h"

/* Only the last blocks count, which keeps the time linear. */
#define MAX_BLOCKS 24

struct candidate {
	struct piece piece;
	bool unfinished, answers, is_test;
	bool is_aside, is_old, is_fix; /* judged by the sentence before the block */
};

struct choice {
	const struct language *language;
	const char *task;
	jv wanted; /* the set of the names in the task */
	struct candidate blocks[MAX_BLOCKS];
	size_t count;
};

enum move { SKIP, REPLACE, APPEND, INSERT };

/* Returns the words that look like code: called, quoted, or with an underscore or inner capital. */
static jv
names_in(const char *task)
{
	jv names = jv_object();

	for (const char *end = task; *task; task = end > task ? end : task + 1) {
		bool odd = false;

		for (end = task; is_word_byte(*end); end++)
			odd |= *end == '_' || (end > task && isupper((unsigned char)*end));
		if (end > task && (odd || *end == '(' || *end == '`')) {
			AUTO_FREE char *name = text_trim(task, end - task);

			json_set(&names, name, jv_true());
		}
	}
	return names;
}

static int
count_tests(jv names)
{
	int count = 0;

	JSON_EACH_KEY (each, names)
		count += strncasecmp(each.key, "test", 4) == 0;
	return count;
}

static bool
answers(const struct choice *choice, jv defined)
{
	return choice->task ? sets_meet(defined, choice->wanted) : count_tests(defined) > 0;
}

bool
program_has_code(const struct language *language, const char *text)
{
	for (; *text; text += line_length(text))
		if (language_matches(language, LINE_IS_CODE, text))
			return true;
	return false;
}

static bool
is_session(const char *code)
{
	code += strspn(code, " \n");
	return text_starts(code, ">>> ") || text_starts(code, "$ ") ||
	    text_starts(code, "Traceback (");
}

static bool
is_instruction(const struct source *source)
{
	EACH_STATEMENT (each, source)
		if (!language_matches(
		        source->language, LINE_IS_INSTRUCTION, source->text + each->code))
			return false;
	return true;
}

static bool
defines_wanted(const struct choice *choice, const char *code)
{
	PIECE_AUTO struct piece piece = piece_read(choice->language, code);

	return answers(choice, piece.names.defines);
}

/* Only the blocks of the highest rank count, and those of rank 0 never do. */
static int
rank(const struct choice *choice, const struct part *part, bool bare_counts)
{
	const struct block *block = &part->block;

	if (part->kind != PART_BLOCK || block->kind == BLOCK_FOREIGN ||
	    is_session(block->code.data))
		return 0;

	SOURCE_AUTO struct source source = source_read(choice->language, block->code.data);

	if (!source_has_code(&source) && block->kind != BLOCK_OURS)
		return 0;
	if (block->kind == BLOCK_BARE)
		return bare_counts;
	if (!source_has_code(&source) || !program_has_code(choice->language, source.text) ||
	    is_instruction(&source))
		return block->kind == BLOCK_OURS && !text_is_blank(source.text) ? 2
		    : program_has_code(choice->language, source.text)           ? 1
		                                                                : 0;
	return block->kind == BLOCK_OURS || defines_wanted(choice, source.text) ? 4 : 3;
}

/* Returns the sentence before the block.  A leading space lets a search match a word's start. */
static char *
last_sentence(const struct part *part)
{
	AUTO_FREE char *line = part_introduction(part);
	const char *start = line;

	for (const char *at = line; (at = strstr(at, ". ")); at++)
		start = at + 2;
	return xformat(" %s", start + strspn(start, "*#"));
}

static struct candidate
candidate_read(const struct choice *choice, const struct part *part)
{
	AUTO_FREE char *words = last_sentence(part);
	struct candidate it = { piece_read(choice->language, part->block.code.data) };
	jv defined = it.piece.names.defines;

	it.unfinished = !part->block.closed && it.piece.source.unfinished;
	it.answers = answers(choice, defined);
	it.is_test = choice->task && !it.answers && json_length(defined) &&
	    count_tests(defined) == json_length(defined);
	it.is_fix = MENTIONS(words, " fix", " corrected", " correct version", " right:", " updated",
	    " revised", " improved", " final version", " final code", " instead", " should be");
	it.is_old = !it.is_fix &&
	    MENTIONS(words, " original", " previous", " your program", " your code", " buggy",
	        " wrong:", " before:", " old version", " old code");
	it.is_aside = choice->task && !it.answers && !it.is_fix &&
	    (MENTIONS(words, " test", " usage", " example", " to use", " can use", " run it",
	         " to run") ||
	        (!json_length(defined) && MENTIONS(words, " output")));
	return it;
}

/* Whether the block is a copy of the function under test, which must stay out of the suite. */
static bool
is_beside_suite(const struct choice *choice, const struct candidate *it)
{
	bool has_suite = false;

	for (size_t i = 0; i < choice->count; i++)
		has_suite |= choice->blocks[i].answers;
	return !choice->task && has_suite && !it->answers && json_length(it->piece.names.defines) &&
	    !strstr(it->piece.text, "fixture");
}

/* Whether the task is done once the function exists, so that a call of it is only usage. */
static bool
wants_no_call(const struct choice *choice, const struct candidate *program)
{
	return !choice->task ||
	    ((program->answers || MENTIONS(choice->task, "function", "class ", "method")) &&
	        !MENTIONS(choice->task, "print"));
}

static bool
is_needed_later(const struct choice *choice, const struct piece *piece, const struct candidate *it)
{
	while (++it < choice->blocks + choice->count)
		if (!it->is_test && !it->is_aside && piece_needs(&it->piece, piece))
			return true;
	return false;
}

/* Decides for a next block that redefines something in the program. */
static enum move
weigh_revision(
    const struct choice *choice, const struct piece *program, const struct candidate *next)
{
	PIECE_AUTO struct piece rest = piece_without(program, &next->piece);
	bool stands_alone = !piece_needs(&next->piece, &rest), runs = piece_runs(&next->piece);

	if (piece_is_outline(&next->piece) || (next->is_aside && !stands_alone))
		return SKIP;
	if (stands_alone && !answers(choice, rest.names.defines) &&
	    (runs || !piece_needs(&rest, &next->piece)))
		return REPLACE;
	return runs ? APPEND : INSERT;
}

/* Decides for a next block that uses what the program defines. */
static enum move
weigh_sequel(
    const struct choice *choice, const struct candidate *program, const struct candidate *next)
{
	const struct piece *ours = &program->piece, *theirs = &next->piece;
	bool is_complete = wants_no_call(choice, program) || piece_runs(ours);

	if (piece_only_imports(ours))
		return APPEND;
	if (json_length(theirs->names.defines))
		return next->is_aside && is_complete ? SKIP : APPEND;
	if (set_has(theirs->names.runs, "assert"))
		return SKIP;
	if (!json_length(ours->names.defines))
		return next->is_aside || strstr(ours->text, theirs->text) ? SKIP : APPEND;
	return is_complete ||
	        (next->is_aside && !MENTIONS(choice->task, "print", "show", "display"))
	    ? SKIP
	    : APPEND;
}

/*
 * Decides for a next block that defines what the program uses.  The program so far may be only a
 * quoted line.
 */
static enum move
weigh_supplier(
    const struct choice *choice, const struct piece *program, const struct candidate *next)
{
	if (json_length(program->names.defines) || piece_only_imports(&next->piece))
		return INSERT;
	return next->piece.names.acts || wants_no_call(choice, next) ? REPLACE : INSERT;
}

/*
 * Returns how long the next block must be, as a fraction of the program, to replace it.  Length is
 * what tells a correction from a fragment.
 */
static double
least_share(const struct candidate *program, const struct candidate *next)
{
	if (program->unfinished || (program->is_old && next->is_fix))
		return 0;
	if (next->is_aside ||
	    (text_starts(program->piece.text, "#!") && !next->is_fix &&
	        !text_starts(next->piece.text, "#!")))
		return 2;
	return next->is_fix || program->is_old || program->is_aside ? 0.25 : 0.6;
}

/* Decides for two blocks of which neither needs the other. */
static enum move
weigh_rival(
    const struct choice *choice, const struct candidate *program, const struct candidate *next)
{
	const struct piece *ours = &program->piece, *theirs = &next->piece;

	if ((program->answers && next->answers) || piece_only_imports(ours) ||
	    (!sets_meet(ours->names.variables, theirs->names.variables) &&
	        is_needed_later(choice, ours, next) && is_needed_later(choice, theirs, next)))
		return APPEND;
	if (program->answers != next->answers)
		return next->answers ? REPLACE : SKIP;
	if ((next->is_aside && !program->is_aside) || piece_only_imports(theirs) ||
	    strstr(ours->text, theirs->text))
		return SKIP;
	return (double)strlen(theirs->text) >=
	        (double)strlen(ours->text) * least_share(program, next)
	    ? REPLACE
	    : SKIP;
}

static enum move
weigh(const struct choice *choice, const struct candidate *program, const struct candidate *next)
{
	const struct piece *ours = &program->piece, *theirs = &next->piece;

	if (program->is_test != next->is_test)
		return next->is_test ? SKIP : REPLACE;
	if (next->is_old && !program->is_old && next->answers <= program->answers)
		return SKIP;
	if (sets_meet(ours->names.defines, theirs->names.defines))
		return program->unfinished ? REPLACE : weigh_revision(choice, ours, next);
	/* A block that imports the program belongs in a file of its own. */
	if (sets_meet(ours->names.defines, theirs->names.imported))
		return program->is_old || next->answers ? REPLACE : SKIP;
	/* The correction of a script must not run after it. */
	if (piece_needs(theirs, ours) &&
	    !(next->is_fix && ours->names.acts && !json_length(ours->names.defines)))
		return weigh_sequel(choice, program, next);
	if (piece_needs(ours, theirs) && !next->is_aside)
		return weigh_supplier(choice, ours, next);
	return weigh_rival(choice, program, next);
}

static void
join(struct candidate *program, const struct candidate *next, enum move move)
{
	struct piece joined = move == APPEND ? piece_append(&program->piece, &next->piece)
	                                     : piece_insert(&program->piece, &next->piece);

	piece_release(&program->piece);
	*program = (struct candidate){ joined, program->unfinished || next->unfinished,
		program->answers || next->answers, program->is_test };
}

/* Merges the blocks in order, and returns the candidate that has become the program. */
static const struct candidate *
merge_blocks(struct choice *choice)
{
	struct candidate *program = NULL;

	for (struct candidate *next = choice->blocks; next < choice->blocks + choice->count;
	     next++) {
		enum move move = is_beside_suite(choice, next) ? SKIP
		    : program                                  ? weigh(choice, program, next)
		                                               : REPLACE;

		if (move == REPLACE)
			program = next;
		else if (move != SKIP)
			join(program, next, move);
	}
	return program;
}

/* Collects the blocks of the highest rank, and returns that rank. */
static int
gather(struct choice *choice, struct section section)
{
	const struct part *best[MAX_BLOCKS];
	size_t count = 0;
	int best_rank = 1;
	bool bare_counts = true;

	/* Beside a block in another language, a line that looks like code is prose about it. */
	EACH_PART (part, section)
		bare_counts &= part->block.kind != BLOCK_FOREIGN;
	EACH_PART (part, section) {
		int own = rank(choice, part, bare_counts);

		if (own > best_rank) {
			best_rank = own;
			count = 0;
		}
		if (own == best_rank)
			best[count++ % MAX_BLOCKS] = part;
	}
	for (size_t i = count > MAX_BLOCKS ? count - MAX_BLOCKS : 0; i < count; i++)
		choice->blocks[choice->count++] = candidate_read(choice, best[i % MAX_BLOCKS]);
	return best_rank;
}

enum program_found
program_choose(
    struct section section, const char *task, const struct language *language, struct buf *program)
{
	JSON_AUTO jv wanted = names_in(task ? task : "");
	struct choice choice = { language, task, wanted };
	enum program_found found = gather(&choice, section) > 1 ? PROGRAM_FENCED : PROGRAM_BARE;
	const struct candidate *chosen = merge_blocks(&choice);

	if (chosen && !chosen->unfinished)
		buf_add_string(program, chosen->piece.text);
	else
		found = chosen ? PROGRAM_UNFINISHED : PROGRAM_NONE;
	while (choice.count > 0)
		piece_release(&choice.blocks[--choice.count].piece);
	return found;
}
