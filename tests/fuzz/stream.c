/* A terminal's stream: the frames that the init reads, and the guest's output that a tool follows.
 */
#include <string.h>
#include <sys/param.h>

#include "fuzz.h"
#include "ops/tty/screen.h"
#include "wire/frames.h"

#define READER_AUTO __attribute__((cleanup(frames_release)))

static void
read_in_steps(struct frame_reader *reader, const char *bytes, size_t len, size_t step)
{
	for (size_t at = 0; at < len; at += step) {
		frames_read(reader, bytes + at, MIN(step, len - at));
		REQUIRE(reader->partial.len < 3 + UINT16_MAX);
	}
}

static bool
has_keys(const struct frame_reader *reader, const char *keys, size_t len)
{
	return reader->keys.len == len && memcmp(buf_string(&reader->keys), keys, len) == 0;
}

static void
check_any_split(const char *bytes, size_t len, size_t step)
{
	READER_AUTO struct frame_reader whole = { 0 }, split = { 0 };

	frames_read(&whole, bytes, len);
	read_in_steps(&split, bytes, len, step);
	REQUIRE(has_keys(&split, buf_string(&whole.keys), whole.keys.len));
	REQUIRE(whole.ended == split.ended && whole.resized == split.resized &&
	    memcmp(&whole.size, &split.size, sizeof whole.size) == 0);
}

static void
check_round_trip(const char *keys, size_t len, size_t step)
{
	READER_AUTO struct frame_reader reader = { 0 };
	BUF_AUTO struct buf frames = { 0 };
	const struct winsize size = { len, step * 255 };

	frames_add_keys(&frames, keys, len / 2);
	frames_add_size(&frames, size);
	frames_add_keys(&frames, keys + len / 2, len - len / 2);
	frames_add_end(&frames);
	read_in_steps(&reader, frames.data, frames.len, step);
	REQUIRE(has_keys(&reader, keys, len) && reader.ended && !reader.partial.len);
	REQUIRE(memcmp(&reader.size, &size, sizeof size) == 0);
}

static void
check_screen(const char *output, size_t len)
{
	struct screen screen = { 0 }, again = { 0 };
	char codes[SCREEN_CODES_SIZE];

	screen_follow(&screen, output, len);
	screen_follow(&again, codes, screen_redo(&screen, codes));
	REQUIRE(again.changed == screen.changed);
	screen_follow(&screen, codes, screen_undo(&screen, codes));
	REQUIRE(!screen.changed);
}

/* The first byte says how the rest is split. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	check_any_split((const char *)data + 1, size - 1, *data + 1);
	check_round_trip((const char *)data + 1, size - 1, *data + 1);
	check_screen((const char *)data + 1, size - 1);
	return 0;
}
