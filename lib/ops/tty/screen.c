#include "ops/tty/screen.h"

#include <string.h>

#include "base/error.h"

#define MODE(number) "\033[?" #number, number

/* ESC [ ? N h sets one of these, and ESC [ ? N l resets it. */
static const struct {
	const char *code;
	unsigned number;
	bool usually_set;
} modes[] = {
	{ MODE(1), false },    /* other codes for the arrow keys */
	{ MODE(7), true },     /* long lines wrap */
	{ MODE(25), true },    /* the cursor shows */
	{ MODE(47), false },   /* the alternate screen */
	{ MODE(1047), false }, /* the same */
	{ MODE(1049), false }, /* the same, and the cursor is saved */
	{ MODE(1000), false }, /* reports of the mouse's buttons */
	{ MODE(1002), false }, /* and of dragging */
	{ MODE(1003), false }, /* and of all motion */
	{ MODE(1006), false }, /* in a longer format */
	{ MODE(1004), false }, /* reports of focus */
	{ MODE(2004), false }, /* marks around pasted text */
};

static void
end_number(struct screen *screen)
{
	for (size_t i = 0; i < COUNT(modes); i++)
		if (modes[i].number == screen->number)
			screen->named |= 1U << i;
	screen->number = 0;
}

static void
apply(struct screen *screen, bool set)
{
	screen->changed &= ~screen->named;
	for (size_t i = 0; i < COUNT(modes); i++)
		if (modes[i].usually_set != set)
			screen->changed |= screen->named & 1U << i;
}

static void
follow_modes(struct screen *screen, char byte)
{
	if (byte >= '0' && byte <= '9') {
		if (screen->number < 10000)
			screen->number = screen->number * 10 + (byte - '0');
		return;
	}
	end_number(screen);
	if (byte == 'h' || byte == 'l')
		apply(screen, byte == 'h');
	if (byte != ';')
		screen->place = IN_TEXT;
}

void
screen_follow(struct screen *screen, const char *output, size_t len)
{
	for (const char *at = output; at < output + len; at++) {
		if (*at == '\033')
			*screen = (struct screen){ screen->changed, AFTER_ESCAPE };
		else if (screen->place == AFTER_ESCAPE)
			screen->place = *at == '[' ? AFTER_BRACKET : IN_TEXT;
		else if (screen->place == AFTER_BRACKET)
			screen->place = *at == '?' ? IN_MODES : IN_TEXT;
		else if (screen->place == IN_MODES)
			follow_modes(screen, *at);
	}
}

size_t
screen_codes(const struct screen *screen, bool undo, char codes[SCREEN_CODES_SIZE])
{
	char *end = codes;

	for (size_t i = 0; i < COUNT(modes); i++)
		if (screen->changed & 1U << i) {
			end = stpcpy(end, modes[i].code);
			*end++ = modes[i].usually_set == undo ? 'h' : 'l';
		}
	/* Such a program has probably left its colours and its keypad mode behind too. */
	if (undo && screen->changed)
		end = stpcpy(end, "\033[m\033>");
	return end - codes;
}
