"""upload_files() and download_files(), beyond LangChain's suite."""

import os
import random

import pytest
from deepagents.backends.protocol import FileDownloadResponse, FileUploadResponse
from sbx_deepagents import SbxSandbox

MIB = 1 << 20


def errors(responses):
    return [response.error for response in responses]


def round_trip(box, files):
    paths = [path for path, _ in files]
    assert box.upload_files(files) == [FileUploadResponse(path) for path in paths]
    # Not in the assert, or pytest would compare megabytes to explain a failure.
    same = box.download_files(paths) == [FileDownloadResponse(*file) for file in files]
    assert same
    assert not [name for name in os.listdir(os.environ["TMPDIR"]) if name.startswith("sbx-")]


def test_each_upload_has_its_own_error(box, directory):
    wanted = {
        f"{directory}/a": None,
        "--help": "invalid_path",
        directory: "is_directory",
        "/usr/a": "permission_denied",
        f"{directory}/a/b": "invalid_path",
        f"{directory}/\0": "invalid_path",
        f"{directory}/c/": "invalid_path",
        f"{directory}/z": None,
    }
    responses = box.upload_files([(path, b"x") for path in wanted])
    assert responses == [FileUploadResponse(*pair) for pair in wanted.items()]
    assert box.execute(f"cd {directory} && grep x *").output == "a:x\nz:x\n"


def test_each_download_has_its_own_error(box, directory):
    box.execute(f"mkdir {directory} && cd {directory} && printf x >a && ln -s a link && mkfifo pipe")
    wanted = [
        FileDownloadResponse(f"{directory}/missing", error="file_not_found"),
        FileDownloadResponse("", error="invalid_path"),
        FileDownloadResponse(f"{directory}/a", b"x"),
        FileDownloadResponse(directory, error="is_directory"),
        FileDownloadResponse("/\udcff", error="invalid_path"),
        FileDownloadResponse(f"{directory}/pipe", error="invalid_path"),
        FileDownloadResponse(f"{directory}/link", b"x"),
    ]
    assert box.download_files([response.path for response in wanted]) == wanted


def test_names_and_bytes_are_kept(box, directory):
    files = {"-rf": b"", "$(a) 'b' \"c\"\n\\*": b"\xef\xbb\xbfa\r\n", "é☃": b"\xed\xa0\x80\0"}
    round_trip(box, [(f"{directory}/{name}", content) for name, content in files.items()])


def test_a_file_may_be_too_large_for_a_record(box, directory):
    round_trip(box, [(f"{directory}/-new directory/.env", random.randbytes(16 * MIB + 1))])


@pytest.mark.local
def test_files_may_together_be_too_large_for_a_record(box, directory):
    round_trip(box, [(f"{directory}/{number}", b"%d" % number * 13 * MIB) for number in range(5)])


def test_a_replaced_file_keeps_its_mode_whatever_its_size(box, directory):
    box.execute(f"mkdir {directory} && cd {directory} && touch large small && chmod 750 *")
    sizes = {"large": MIB + 1, "new": MIB + 1, "small": 1}
    box.upload_files([(f"{directory}/{name}", bytes(size)) for name, size in sizes.items()])
    modes = box.execute(f"stat -c %a:%s {directory}/*").output
    assert modes.split() == [f"750:{MIB + 1}", f"644:{MIB + 1}", "750:1"]


@pytest.mark.local
def test_any_number_of_files_may_move(box, directory):
    round_trip(box, [])
    round_trip(box, [(f"{directory}/{number}", b"%d" % number) for number in range(501)])


@pytest.mark.local
def test_the_last_upload_to_a_path_wins(box, directory):
    path = f"{directory}/a"
    box.upload_files([(path, b"first"), (path, bytes(2 * MIB)), (path, b"last")])
    assert box.download_files([path]) == [FileDownloadResponse(path, b"last")]


@pytest.mark.local
def test_large_files_have_their_own_errors(box, directory):
    box.execute(f"mkdir {directory} && cd {directory} && truncate -s 3G huge && truncate -s 17M a && ln -s a link")
    content = bytes(17 * MIB)
    paths = [directory, "/usr/a", f"{directory}/..", f"{directory}/{'x' * 256}"]
    responses = box.upload_files([(path, content) for path in paths])
    assert errors(responses) == ["is_directory", "permission_denied", "invalid_path", "invalid_path"]
    huge, link = box.download_files([f"{directory}/huge", f"{directory}/link"])
    assert (huge.error, len(link.content)) == ("too_large", len(content))


@pytest.mark.local
def test_a_full_disk_is_the_file_s_error():
    with SbxSandbox.create(disk="1M") as small:
        responses = small.upload_files([("/tmp/a", bytes(2 * MIB)), ("/tmp/b", b"b")])
    assert errors(responses) == ["disk_full", None]
