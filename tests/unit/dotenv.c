/*
 * Prints the named variables of a .env file as a JSON object, or the error.
 *
 * usage: dotenv NAME... <FILE
 */
#include <stdio.h>

#include "base/os.h"
#include "config/dotenv.h"

int
main(int argc, char **argv)
{
	BUF_AUTO struct buf file = { 0 };
	JSON_AUTO jv known = jv_object(), variables = jv_object();
	struct error err;

	for (int i = 1; i < argc; i++)
		json_set(&known, argv[i], jv_true());
	if (read_all(0, 1 << 20, &file) < 0)
		return 2;
	if (dotenv_parse(&file, known, &variables, &err) < 0)
		printf("%s: %s\n", err.code, err.message);
	else if (json_write_line(1, variables) < 0)
		return 2;
	return 0;
}
