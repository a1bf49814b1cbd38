#include "tool/batch/progress.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "record/record.h"

#define FIRST_DRAW_MS 500
#define REDRAW_MS 100

static bool shows, shares_terminal, exact;
static long long start, next_draw, known, expected, done, solved, errors;

void
progress_start(void)
{
	shows = isatty(STDERR_FILENO);
	shares_terminal = shows && isatty(STDOUT_FILENO);
	start = now_ms();
	next_draw = start + FIRST_DRAW_MS;
}

bool
progress_shows(void)
{
	return shows;
}

void
progress_expect(long long records, double fraction)
{
	known = records;
	exact = fraction >= 1;
	expected = fraction > 0 ? (long long)((double)records / fraction + 0.5) : 0;
}

void
progress_count(jv record)
{
	done++;
	if (json_has(record, "error"))
		errors++;
	else
		solved += record_is_solved(record);
}

static void
describe(struct buf *line)
{
	double rate = (double)done * 1000 / (double)(now_ms() - start);

	buf_format(line, "%lld", done);
	if (expected)
		buf_format(line, "/%s%lld", exact ? "" : "~", expected);
	buf_format(line, " done, %lld solved, %lld failed", solved, done - solved - errors);
	if (errors)
		buf_format(line, ", %lld error%s", errors, errors == 1 ? "" : "s");
	if (done)
		buf_format(line, rate < 1 ? ", %.1f/min" : ", %.1f/s", rate < 1 ? rate * 60 : rate);
	if (done && expected > done) {
		long long left = (long long)((double)(expected - done) / rate) + 1;

		buf_format(line, ", %lld:%02lld left", left / 60, left % 60);
	}
}

void
progress_draw(void)
{
	BUF_AUTO struct buf line = { 0 };
	struct winsize terminal = { 0 };

	if (!shows || known < 2 || now_ms() < next_draw)
		return;
	next_draw = now_ms() + REDRAW_MS;
	describe(&line);
	/* A line that wrapped could not be overwritten. */
	ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal);
	if (terminal.ws_col > strlen(say_name) + 3 &&
	    line.len > terminal.ws_col - strlen(say_name) - 3)
		buf_resize(&line, terminal.ws_col - strlen(say_name) - 3);
	say_progress(line.data);
}

void
progress_make_way(void)
{
	if (shares_terminal)
		say_progress("");
}

void
progress_end(void)
{
	BUF_AUTO struct buf line = { 0 };

	/* Leave the final figures on the screen, but only if a progress line was ever drawn. */
	if (next_draw == start + FIRST_DRAW_MS)
		return;
	expected = exact && expected == done ? done : 0;
	describe(&line);
	say("%s", line.data);
}
