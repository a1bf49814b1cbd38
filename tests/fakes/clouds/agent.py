"""The vendor's daemon. It runs inside a sandbox, where it starts commands and moves files.

All commands are its children, so none is killed when a call ends, as it would be under an sbx-exec of its
own. A message, either way, is a line of JSON and then the byte strings whose lengths are in its "sizes".
"""

import errno
import json
import os
import select
import signal
import stat
import subprocess
import sys
import threading
import time

# The local sandbox sets these, but no vendor's image does.
LOCAL_ONLY = ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PWD")


def send(stream, head, blobs):
    line = json.dumps({**head, "sizes": [len(blob) for blob in blobs]})
    stream.writelines([line.encode(), b"\n", *blobs])
    stream.flush()


def receive(stream):
    """Yields (head, blobs) until the stream ends."""
    while (line := stream.readline()).endswith(b"\n"):
        head = json.loads(line)
        sizes = head.pop("sizes")
        blobs = [stream.read(size) for size in sizes]
        if [len(blob) for blob in blobs] == sizes:
            yield head, blobs


def feed(pipe, data):
    try:
        with pipe:
            pipe.write(data)
    except BrokenPipeError:
        pass


def gather(child, outputs, deadline):
    """Reads until every holder of the pipes has closed them and the child has ended, or the deadline."""
    ended = os.pidfd_open(child.pid)
    waiting = [ended, *outputs]
    while waiting:
        left = None if deadline is None else deadline - time.monotonic()
        if left is not None and left <= 0:
            break
        for source in select.select(waiting, [], [], left)[0]:
            if source != ended and (data := os.read(source.fileno(), 1 << 16)):
                outputs[source] += data
            else:
                waiting.remove(source)
    os.close(ended)
    return not waiting


def run(answer, script, argv, cwd, env, merge, timeout, kill):
    inherited = {name: value for name, value in os.environ.items() if name not in LOCAL_ONLY}
    child = subprocess.Popen(
        argv,
        cwd=cwd,
        env=inherited | env,
        stdin=subprocess.PIPE if script else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if merge else subprocess.PIPE,
        start_new_session=True,
    )
    with child:
        if script:
            pipe, child.stdin = child.stdin, None
            threading.Thread(target=feed, args=(pipe, script), daemon=True).start()
        outputs = {pipe: bytearray() for pipe in (child.stdout, child.stderr) if pipe}
        finished = gather(child, outputs, None if timeout is None else time.monotonic() + timeout)
        if not finished and kill:
            os.killpg(child.pid, signal.SIGKILL)
        answer({"status": child.wait() if finished else None}, *outputs.values())
        if not finished:
            gather(child, outputs, None)  # what runs on must not meet a closed pipe


def write(answer, data, path, parents):
    if parents:
        os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(data)
    answer({})


def read(answer, _, path):
    mode = os.stat(path).st_mode
    if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
        raise OSError(errno.EINVAL, "not a regular file")
    with open(path, "rb") as file:
        answer({}, file.read())


def serve(request, data, output, lock):
    number = request.pop("number")

    def answer(head, *blobs):
        with lock:
            send(output, {"number": number, **head}, blobs)

    try:
        {"run": run, "write": write, "read": read}[request.pop("job")](answer, data, **request)
    except OSError as error:
        answer({"errno": error.errno, "message": str(error)})
    except (ValueError, RuntimeError) as error:  # a NUL in a string, or no thread to be had
        answer({"errno": errno.EINVAL, "message": str(error)})


def main():
    lock = threading.Lock()
    for request, (data,) in receive(sys.stdin.buffer):
        threading.Thread(target=serve, args=(request, data, sys.stdout.buffer, lock), daemon=True).start()
    os._exit(0)


if __name__ == "__main__":
    main()
