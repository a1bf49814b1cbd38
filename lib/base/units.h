/* Parses numbers as people type them.  Each returns -1 if the text is malformed or out of range. */
#pragma once

/* "90", "1.5s", "250ms", "20m", "2h", "1d": from a millisecond up to a year. */
long long parse_duration_ms(const char *text);
/* The same range, from a number of seconds. */
long long duration_ms(double seconds);
/* "4096", "64K", "512M", "1.5GiB": powers of 1024. */
long long parse_size(const char *text);
/* A whole number from 1 up. */
long long parse_count(const char *text);
