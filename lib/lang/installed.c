#include "lang/installed.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"

#define ANSWER_MS 10000
#define ANSWER_LIMIT 65536

/* An installation is a root that has the program in its bin. */
struct installation {
	jv part; /* of "toolchain" */
	char *root;
	bool is_shared; /* The root holds the user's own files too. */
};

static bool
is_beneath(const char *path, const char *directory)
{
	return text_starts(path, directory) && strchr("/", path[strlen(directory)]);
}

static bool
is_system(const char *path)
{
	static const char *const shown[] = { "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64" };

	for (size_t i = 0; i < COUNT(shown); i++)
		if (is_beneath(path, shown[i]))
			return true;
	return false;
}

/* Root's guests are not root, and can run only what every user can. */
static bool
is_program(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0 &&
	    (geteuid() != 0 || info.st_mode & S_IXOTH);
}

static bool
is_binary(const char *path)
{
	FD_AUTO int file = open(path, O_RDONLY | O_CLOEXEC);
	char magic[4];

	return read(file, magic, sizeof magic) == sizeof magic && memcmp(magic, "\177ELF", 4) == 0;
}

/* Runs a program of the user's in the root directory, where no project's settings can steer it. */
static void
capture(const char *const *argv, struct buf *out)
{
	long long deadline = now_ms() + ANSWER_MS;
	posix_spawn_file_actions_t files;
	int ends[2], status = 1;
	ssize_t count = 1;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_addclosefrom_np(&files, 3);
	posix_spawn_file_actions_addchdir_np(&files, "/");

	bool started = posix_spawnp(&child, argv[0], &files, NULL, (char **)argv, environ) == 0;

	posix_spawn_file_actions_destroy(&files);
	close(ends[1]);
	while (started && count > 0 && out->len < ANSWER_LIMIT &&
	    poll(&(struct pollfd){ ends[0], POLLIN }, 1, ms_until(deadline)) > 0)
		count = read_some(ends[0], out);
	close(ends[0]);
	if (started && count != 0)
		kill(child, SIGKILL);
	if (started)
		waitpid(child, &status, 0);
	if (count != 0)
		buf_release(out);
}

static const char *
first_program(jv part)
{
	return json_string(json_item(json_at(part, "programs"), 0), "");
}

/* Takes the root in whose bin the program really lies, unless that is only a version manager's. */
static bool
take_root(struct installation *found, const char *program)
{
	AUTO_FREE char *root = realpath(program, NULL), *home = NULL;
	const char *name = first_program(found->part);

	if (!root || !is_program(root) || !text_starts(basename(root), name) ||
	    strpbrk(basename(root) + strlen(name), "-_") ||
	    (!json_has(found->part, "marker") && !is_binary(root)))
		return false;
	*strrchr(root, '/') = '\0';
	if (strcmp(basename(root), "bin") != 0)
		return false;
	*strrchr(root, '/') = '\0';

	AUTO_FREE char *marker = xformat("%s/%s", root, json_string(found->part, "marker"));

	if (access(marker, F_OK) < 0)
		return false;
	home = env_value("HOME") ? realpath(env_value("HOME"), NULL) : NULL;
	found->is_shared = home && is_beneath(home, root);
	found->root = xformat("%s", root);
	return true;
}

/* A version manager's stand-in knows which of its versions the user has chosen. */
static bool
ask_for_root(struct installation *found, const char *program)
{
	const char *name = first_program(found->part);
	STRVEC_AUTO struct strvec argv = { 0 };
	BUF_AUTO struct buf said = { 0 };

	JSON_EACH (word, json_at(found->part, "ask"))
		strvec_add(&argv,
		    strcmp(json_string(word.value, ""), name) == 0 ? program
		                                                   : json_string(word.value, ""));
	if (argv.count)
		capture(argv.at, &said);

	AUTO_FREE char *path = text_trim(buf_string(&said), said.len),
	               *inside = xformat("%s/bin/%s", path, name);

	return *path == '/' && take_root(found, is_program(path) ? path : inside);
}

/* Appends a place and a colon.  It may start with a variable, and is skipped if that is unset. */
static void
add_place(struct buf *places, const char *place)
{
	int len = *place == '$' ? (int)strcspn(place, "/") : 0;
	AUTO_FREE char *variable = xformat("%.*s", len ? len - 1 : 0, place + 1);
	const char *value = len ? env_value(variable) : "";

	if (value)
		buf_format(places, "%s%s:", value, place + len);
}

static bool
is_on_guest_path(const char *directory)
{
	return strcmp(directory, "/usr/bin") == 0 || strcmp(directory, "/bin") == 0 ||
	    strcmp(directory, "/usr/local/bin") == 0;
}

/* Sets the root, if there is one.  Returns whether a guest finds the same program by itself. */
static bool
search(struct installation *found)
{
	BUF_AUTO struct buf places = { 0 };
	char *rest;

	buf_format(&places, "%s:", env_value("PATH") ? env_value("PATH") : "");
	JSON_EACH (place, json_at(found->part, "places"))
		add_place(&places, json_string(place.value, ""));
	for (const char *directory = strtok_r(places.data, ":", &rest); directory;
	     directory = strtok_r(NULL, ":", &rest)) {
		AUTO_FREE char *program = xformat("%s/%s", directory, first_program(found->part));

		/* A relative directory would let the current project choose the program. */
		if (*directory != '/' || !is_program(program))
			continue;
		if (take_root(found, program) || ask_for_root(found, program)) {
			AUTO_FREE char *real = realpath(program, NULL);

			return is_on_guest_path(directory) && is_system(found->root) && real &&
			    is_beneath(real, found->root);
		}
	}
	return false;
}

static void
show(jv *mounts, const char *path)
{
	if (is_system(path) || access(path, R_OK) < 0)
		return;
	JSON_EACH (each, *mounts)
		if (is_beneath(path, json_string(each.value, "")))
			return;
	json_push(mounts, json_text(path));
}

/* Returns the paths beneath the root that match.  The root's own name is no pattern. */
static jv
matches(const char *root, const char *pattern)
{
	BUF_AUTO struct buf whole = { 0 };
	jv paths = jv_array();
	glob_t list = { 0 };

	for (; *root; root++)
		buf_format(&whole, "%s%c", strchr("*?[\\", *root) ? "\\" : "", *root);
	buf_format(&whole, "/%s", pattern);
	if (glob(whole.data, 0, NULL, &list) == 0)
		for (size_t i = 0; i < list.gl_pathc; i++)
			json_push(&paths, json_text(list.gl_pathv[i]));
	globfree(&list);
	return paths;
}

/* Shows a library under the name by which the loader looks for it, which is often a link's. */
static void
show_library(jv *mounts, char *path)
{
	char *slash = strrchr(path, '/');

	if (!strstr(path, "/../") && !strstr(path, "/./") && !strstr(path, "//")) {
		show(mounts, path);
		return;
	}
	*slash = '\0';

	AUTO_FREE char *directory = realpath(path, NULL),
	               *plain = xformat("%s/%s", directory ? directory : path, slash + 1);

	show(mounts, plain);
}

/* Conda, Homebrew and rustup keep a program's libraries beside it, among much else. */
static void
show_libraries(jv *mounts, const char *program)
{
	BUF_AUTO struct buf said = { 0 };
	char *rest;

	if (!is_binary(program))
		return;
	capture((const char *[]){ "env", "-i", "/usr/bin/ldd", program, NULL }, &said);
	buf_add_string(&said, "");
	for (char *line = strtok_r(said.data, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		char *path = strchr(line, '/'), *end = path ? strstr(path, " => ") : NULL;

		if (path && (end || (end = strstr(path, " (0x")))) {
			*end = '\0';
			show_library(mounts, path);
		}
	}
}

/* Neither the root nor its bin is shown whole, since they may hold settings with credentials. */
static void
add_files(const struct installation *found, jv *mounts, jv *programs)
{
	JSON_EACH (pattern, json_at(found->part, "show")) {
		JSON_AUTO jv paths = found->is_shared
		    ? jv_null()
		    : matches(found->root, json_string(pattern.value, ""));

		JSON_EACH (path, paths)
			show(mounts, json_string(path.value, ""));
	}
	JSON_EACH (each, json_at(found->part, "programs")) {
		const char *name = json_string(each.value, "");
		AUTO_FREE char *path = xformat("%s/bin/%s", found->root, name),
		               *real = realpath(path, NULL);

		if (!real || !is_program(real) || !is_beneath(real, found->root) ||
		    (found->is_shared && each.index > 0))
			continue;
		show(mounts, real);
		json_set(programs, name, json_text(real));
		if (each.index == 0 && !is_system(real))
			show_libraries(mounts, real);
	}
}

/* The line names the program's size and time, so that a new version gets a new cache. */
static void
add_preparation(const struct installation *found, struct buf *line)
{
	AUTO_FREE char *program = xformat("%s/bin/%s", found->root, first_program(found->part));
	JSON_AUTO jv made = json_has(found->part, "prepared")
	    ? matches(found->root, json_string(found->part, "prepared"))
	    : jv_null();
	struct stat info;

	if (json_has(found->part, "prepare") && !json_length(made) && stat(program, &info) == 0)
		buf_format(line, "%s%s # %lld %lld", line->len ? "\n" : "",
		    json_string(found->part, "prepare"), (long long)info.st_size,
		    (long long)info.st_mtime);
}

static jv
look_for(jv toolchain)
{
	jv mounts = jv_null(), programs = jv_null();
	BUF_AUTO struct buf line = { 0 };

	JSON_EACH (part, toolchain) {
		struct installation found = { part.value };
		bool is_there = search(&found);

		/* What has a marker needs its directories, which a home directory cannot give. */
		if (found.root && !is_there && !(found.is_shared && json_has(part.value, "marker")))
			add_files(&found, &mounts, &programs);
		if (found.root)
			add_preparation(&found, &line);
		free(found.root);
	}
	return json_object("mounts", mounts, "programs", programs, "prepare", json_text(line.data));
}

jv
installed_toolchain(const struct language *language)
{
	/* A batch looks once.  The answers are kept as text, which threads can share. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static jv known;
	jv answer = jv_null();

	if (!json_has(language->entry, "toolchain"))
		return answer;
	pthread_mutex_lock(&lock);
	if (!json_is(json_key(known, language->name), JSON_STRING)) {
		JSON_AUTO jv found = look_for(json_at(language->entry, "toolchain"));
		BUF_AUTO struct buf text = { 0 };

		json_dump(&text, found);
		json_set(&known, language->name, json_text(text.data));
	}

	const char *text = json_string(json_key(known, language->name), "");

	json_parse(text, strlen(text), &answer, NULL);
	pthread_mutex_unlock(&lock);
	return answer;
}
