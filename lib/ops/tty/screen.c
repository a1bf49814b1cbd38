#include "ops/tty/screen.h"

#include <string.h>

#include "base/error.h"

#define MODE(number) "\033[?" #number, number

/* ESC [ ? N h sets one of these, and ESC [ ? N l resets it. */
static const struct {
	const char *code;
	unsigned number;
	bool usually_set;
	bool moves_cursor; /* So it may be reset only if it has been set. */
} modes[] = {
	{ MODE(47), .moves_cursor = true },   /* the alternate screen */
	{ MODE(1047), .moves_cursor = true }, /* the same */
	{ MODE(1049), .moves_cursor = true }, /* the same, and the cursor is saved */
	{ MODE(1) },                          /* other codes for the arrow keys */
	{ MODE(7), .usually_set = true },     /* long lines wrap */
	{ MODE(25), .usually_set = true },    /* the cursor shows */
	{ MODE(9) },                          /* reports of the mouse's presses */
	{ MODE(1000) },                       /* and of releases */
	{ MODE(1001) },                       /* and of highlighting */
	{ MODE(1002) },                       /* and of dragging */
	{ MODE(1003) },                       /* and of all motion */
	{ MODE(1006) },                       /* in a longer format */
	{ MODE(1004) },                       /* reports of focus */
	{ MODE(2004) },                       /* marks around pasted text */
	{ MODE(2031) },                       /* reports of the colour scheme */
	{ MODE(2048) },                       /* reports of the window's size */
};

#define END_OPEN_STRING "\033\\"
/* The keypad's mode, xterm's modifyOtherKeys, and kitty's protocol. */
#define USUAL_KEYS "\033>\033[>4m\033[=0u"
/* Setting the region moves the cursor, which is therefore saved and restored. */
#define SCROLL_WHOLE_SCREEN "\0337\033[r\0338"
/* ASCII, no colours, and no inserting. */
#define USUAL_TEXT "\017\033(B\033[m\033[4l"

/* These are ESC, the shift to another character set, and the one-byte form of ESC [. */
static bool
starts_code(char byte)
{
	return byte == '\033' || byte == '\016' || byte == '\233';
}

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
		screen->has_seen_codes |= starts_code(*at);
		if (*at == '\033')
			*screen = (struct screen){ true, screen->changed, AFTER_ESCAPE };
		else if (screen->place == AFTER_ESCAPE)
			screen->place = *at == '[' ? AFTER_BRACKET : IN_TEXT;
		else if (screen->place == AFTER_BRACKET)
			screen->place = *at == '?' ? IN_MODES : IN_TEXT;
		else if (screen->place == IN_MODES)
			follow_modes(screen, *at);
	}
}

static char *
add_mode(char *end, size_t index, bool usual)
{
	return stpcpy(
	    stpcpy(end, modes[index].code), modes[index].usually_set == usual ? "h" : "l");
}

/*
 * Terminals differ in what they take for a code, so a guest can set a mode without our noticing.
 * We therefore reset all that can be reset without harm.
 */
size_t
screen_undo(const struct screen *screen, char codes[SCREEN_CODES_SIZE])
{
	if (!screen->has_seen_codes)
		return 0;

	char *end = stpcpy(codes, END_OPEN_STRING);

	for (size_t i = 0; i < COUNT(modes); i++)
		if (!modes[i].moves_cursor || screen->changed & 1U << i)
			end = add_mode(end, i, true);
	return stpcpy(end, USUAL_KEYS SCROLL_WHOLE_SCREEN USUAL_TEXT) - codes;
}

size_t
screen_redo(const struct screen *screen, char codes[SCREEN_CODES_SIZE])
{
	char *end = codes;

	for (size_t i = 0; i < COUNT(modes); i++)
		if (screen->changed & 1U << i)
			end = add_mode(end, i, false);
	return end - codes;
}
