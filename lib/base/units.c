#include "base/units.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
	const char *suffix;
	double scale;
};

static double
scaled(const char *text, const char *digits, const struct unit *units)
{
	size_t len = strspn(text, digits);
	char *end;
	double number = strtod(text, &end);

	/* This refuses the other forms that strtod() takes: signs, exponents, hex and "inf". */
	if (len == 0 || end != text + len)
		return -1;
	for (; units->suffix; units++)
		if (strcasecmp(end, units->suffix) == 0)
			return number * units->scale;
	return -1;
}

long long
duration_ms(double seconds)
{
	return seconds >= 0.001 && seconds <= 366 * 86400.0 ? (long long)(seconds * 1000 + 0.01)
	                                                    : -1;
}

long long
parse_duration_ms(const char *text)
{
	static const struct unit units[] = { { "", 1 }, { "ms", 0.001 }, { "s", 1 }, { "m", 60 },
		{ "h", 3600 }, { "d", 86400 }, { 0 } };

	return duration_ms(scaled(text, "0123456789.", units));
}

long long
parse_size(const char *text)
{
	static const struct unit units[] = { { "", 1 }, { "B", 1 }, { "K", 0x1p10 },
		{ "KB", 0x1p10 }, { "KiB", 0x1p10 }, { "M", 0x1p20 }, { "MB", 0x1p20 },
		{ "MiB", 0x1p20 }, { "G", 0x1p30 }, { "GB", 0x1p30 }, { "GiB", 0x1p30 },
		{ "T", 0x1p40 }, { "TB", 0x1p40 }, { "TiB", 0x1p40 }, { 0 } };
	double size = scaled(text, "0123456789.", units);

	return size >= 0 && size <= 0x1p50 ? (long long)size : -1;
}

long long
parse_count(const char *text)
{
	static const struct unit units[] = { { "", 1 }, { 0 } };
	double count = scaled(text, "0123456789", units);

	return count >= 1 && count <= 1e9 ? (long long)count : -1;
}
