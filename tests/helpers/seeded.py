"""What the property tests share: random text, a way to run a tool, and their command line."""

import json
import random
import subprocess
import sys

ALPHABET = 'ab {}[]"\\\n\r\t\0\x1b\x7fé\u2028\ufeff\ufffd😀'


def text(rng, longest=30, alphabet=ALPHABET):
    return "".join(rng.choices(alphabet, k=rng.randint(0, longest)))


def run(command, data):
    """Returns the status and the records. Whatever the input, each line must be strict JSON."""
    if not isinstance(data, bytes):
        data = "".join(json.dumps(record) for record in data).encode()
    done = subprocess.run(command, input=data, capture_output=True, timeout=120, check=False)
    assert done.returncode in (0, 1, 125), (done.returncode, done.stderr[-2000:])
    return done.returncode, [json.loads(line.decode()) for line in done.stdout.split(b"\n")[:-1]]


def main(properties):
    """Checks the property that the first argument names, with the second argument as the seed."""
    properties[sys.argv[1]](random.Random(int(sys.argv[2])))
