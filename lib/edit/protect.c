/* Tells tests and their configuration from other files, by their paths. */
#include <string.h>

#include "edit/draft.h"
#include "edit/path.h"

/* A runner reads these wherever they are, so a new one could take over the run. */
static const char configuration[] =
    "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py "
    "sitecustomize.py usercustomize.py .coveragerc jest.config.* jest.setup.* vitest.config.* "
    "vitest.setup.* vitest.workspace.* .mocharc* karma.conf.* playwright.config.* ava.config.* "
    ".rspec phpunit.xml* nextest.toml testng.xml junit-platform.properties setup_suite.bash";

/* Python finds these before the real ones, at the root or beside a test. */
static const char shadows[] =
    "pytest.py pytest/* _pytest.py _pytest/* pluggy.py pluggy/* unittest.py unittest/* doctest.py "
    "doctest/* sitecustomize/* usercustomize/* *.dist-info/entry_points.txt "
    "*.egg-info/entry_points.txt";

static const char test_names[] =
    "test_*.py *_test.py *_tests.py tests.py *_test.go tests.rs *_test.rs *_tests.rs "
    "*.test.* *.spec.[jt]s *.spec.[jt]sx *.spec.[cm][jt]s *.snap test-*.js *_test.[jt]s "
    "*_spec.rb *_test.rb test_*.rb spec_helper.rb test_*.c test_*.cc test_*.cpp test-*.c *_test.c "
    "*-test.c *_test.cc *_test.cpp *_unittest.* *.bats test_*.sh test-*.sh *_test.sh *-test.sh "
    "*_test.exs *_test.dart";

static const char class_names[] =
    "*Test.java *Tests.java Test[A-Z]*.java *Test.kt *Tests.cs *Test.php *Tests.swift";

/* Deeper down, a name such as test.py or runtests.py is often the source of a command. */
static const char root_names[] =
    "test.* tests.* runtests.* run_tests.* run-tests.* spec/* t/*.t e2e/*";

static bool
in_directory(const char *path, const char *names)
{
	for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
		if (line_is_among((struct line){ path, slash - path }, names))
			return true;
	return false;
}

static bool
in_test_directory(const char *path)
{
	if (path_fits(path, "src/main/* */src/main/*"))
		return false;
	if (in_directory(path,
	        "tests __tests__ __snapshots__ __mocks__ testdata test_data test-data testsuite "
	        "unit_tests integration_tests"))
		return true;
	/* A Python package's own test/ may be a library for writing tests, as in django/test. */
	return path_fits(path, "test/* src/test/* */src/test/*") ||
	    (in_directory(path, "test") && !path_fits(path, "*.py"));
}

static bool
is_test(const char *path)
{
	const char *base = path_base(path);

	return in_test_directory(path) || path_fits(base, test_names) ||
	    path_fits(path, root_names) ||
	    (path_fits(base, class_names) && !path_fits(path, "src/main/* */src/main/*"));
}

static bool
shadows_runner(const char *path)
{
	if (path_fits(path, shadows))
		return true;
	return in_test_directory(path) &&
	    path_fits(
	        path, "*/pytest.py */pytest/__init__.py */unittest.py */unittest/__init__.py");
}

bool
protect_covers(const struct edit_rules *rules, const struct file *file)
{
	const char *path = file->path;

	if (path_fits(path_base(path), configuration))
		return true;
	if (!json_is(file->original, JSON_OBJECT))
		return shadows_runner(path);
	return is_test(path) || (rules->check && check_names_as_test(rules->check, path));
}
