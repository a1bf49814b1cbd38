/*
 * Prints the number that each text stands for, or -1 if the text is refused.
 *
 * usage: units duration|size|count TEXT...
 */
#include <stdio.h>
#include <string.h>

#include "base/units.h"

int
main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++)
		if (strcmp(argv[1], "duration") == 0)
			printf("%lld\n", parse_duration_ms(argv[i]));
		else if (strcmp(argv[1], "size") == 0)
			printf("%lld\n", parse_size(argv[i]));
		else
			printf("%lld\n", parse_count(argv[i]));
	return 0;
}
