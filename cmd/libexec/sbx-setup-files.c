/*
 * Tells sbx-loop what sbx-create will make of --setup-file.
 *
 *     sbx-setup-files digest PATH...     prints the digest of all that the paths put in the workdir
 *     sbx-setup-files unnamed PATH...    prints what their includes and links add, each with a NUL
 *     sbx-setup-files place REPO PATH    prints the path, marked with its place in the repository
 */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "repo/setup-files.h"

int
main(int argc, char **argv)
{
	struct setup_files files;
	struct error err;

	if (argc == 4 && strcmp(argv[1], "place") == 0) {
		AUTO_FREE char *placed = setup_file_in_repo(argv[3], argv[2]);

		return puts(placed) < 0;
	}

	const struct strvec paths = { (const char **)argv + 2, argc < 2 ? 0 : argc - 2 };

	if (paths.count && strcmp(argv[1], "unnamed") == 0) {
		JSON_AUTO jv unnamed = setup_files_unnamed(&paths, NULL);

		JSON_EACH (path, unnamed)
			printf("%s%c", json_string(path.value, ""), '\0');
		return fflush(stdout) != 0;
	}
	if (!paths.count || strcmp(argv[1], "digest") != 0)
		errx(STATUS_FAILED, "this program is started by sbx-loop");
	if (setup_files_read(&files, &paths, &err) < 0)
		errx(STATUS_FAILED, "%s", err.message);
	return puts(files.digest) < 0;
}
