"""LangChain's own suite, and today's behaviour where that suite expects an older Deep Agents."""

import pytest
from langchain_tests.integration_tests.sandboxes import SandboxIntegrationTests

ABSOLUTE = "glob gives absolute paths"
OUTDATED = {
    "test_glob": ABSOLUTE,
    "test_glob_basic_pattern": ABSOLUTE,
    "test_glob_hidden_files_explicitly": ABSOLUTE,
    "test_glob_with_character_class": ABSOLUTE,
    "test_glob_with_question_mark": ABSOLUTE,
    "test_glob_with_directories": "glob gives only files",
    "test_write_existing_file_fails": "write replaces a file",
}


class TestStandard(SandboxIntegrationTests):
    @pytest.fixture(scope="class")
    @classmethod
    def sandbox(cls, box):
        return box

    @pytest.fixture(autouse=True)
    def expect_outdated_to_fail(self, request):
        if reason := OUTDATED.get(request.node.name):
            request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))


@pytest.fixture(scope="module")
def tree(box):
    names = ".hidden1 .hidden2 x.py file1.txt file2.txt file3.txt fileA.txt file10.txt"
    box.execute(f"mkdir /tmp/tree && cd /tmp/tree && touch {names} && mkdir dir1 dir2 && touch dir1/y.md")
    return "/tmp/tree"


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*.py", "x.py"),
        ("*.txt", "file1.txt file10.txt file2.txt file3.txt fileA.txt"),
        (".*", ".hidden1 .hidden2"),
        ("file[1-2].txt", "file1.txt file2.txt"),
        ("file?.txt", "file1.txt file2.txt file3.txt fileA.txt"),
        ("*", "dir1/y.md file1.txt file10.txt file2.txt file3.txt fileA.txt x.py"),
    ],
)
def test_glob_gives_the_absolute_paths_of_files(box, tree, pattern, names):
    wanted = [{"path": f"{tree}/{name}", "is_dir": False} for name in names.split()]
    assert box.glob(pattern, tree).matches == wanted


def test_write_replaces_a_file(box, directory):
    assert box.write(f"{directory}/a", "the first, and longer").error is None
    assert box.write(f"{directory}/a", "the second").error is None
    assert box.execute(f"cat {directory}/a").output == "the second"
