"""usage: secrets_in_logs.py SEED.  Has a setup echo random passwords, and compares its log."""

import json
import random
import string
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

ECHO = """import json, os, sys, time
for piece in json.load(open(sys.argv[1])):
    os.write(1, piece.encode())
    time.sleep(0.0005)
"""
chance = random.Random(int(sys.argv[1]))


def spell(password):
    some = "".join(f"%{ord(c):02x}" if c == "%" or chance.random() < 0.5 else c for c in password)
    return chance.choice([password, quote(password), some, json.dumps(password)[1:-1].replace("/", "\\/")])


letters = string.ascii_letters + string.punctuation.replace("*", "")
passwords = ["".join(chance.choices(letters, k=chance.choice([8, 9, 40, 1200]))) for _ in range(20)]
passwords.append(passwords[0] + "-and-longer")
pieces, wanted = [], ""
for password in passwords * 3:
    before = "." * chance.choice([0, 1, 500, 40000]) + " "
    after = chance.choice([" ", " ", " ", "\n"])
    text = before + spell(password) + after
    cut = chance.randrange(len(before), len(text))
    pieces += [text[:cut], text[cut:]]
    wanted += before + "***" + after

data = Path("pieces.json").resolve()
data.write_text(json.dumps(pieces))
urls = [f"--env=URL{n}=https://me:{quote(word, safe='')}@a.invalid/" for n, word in enumerate(passwords)]
options = ["--mount", data, f"--env=ECHO={ECHO}", "--setup", f'python3 -c "$ECHO" {data}']
log = subprocess.run(["sbx-create", *urls, *options], capture_output=True, text=True, check=True).stderr
assert log.partition("\n")[2] == wanted
