"""A chat endpoint on loopback that gives scripted replies, and prints its port.

usage: model.py LOG REPLY...

The replies are given in turn, and the last one repeats. A reply is the assistant's text, or
"HTTP {status, headers, body}", or "@FILE" for a reply kept in a file, or "HANG", or
"ECHO" to give the task's first line as the program, or "ANY" to please whoever asks.
Each request is appended to LOG as {path, headers, body}.
"""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

LOCK = threading.Lock()
USAGE = {"prompt_tokens": 10, "completion_tokens": 5}
ANY = {
    "You decide whether": '{"explanation": "It is right.", "decision": "finish"}',
    "You write pytest": "```python\nfrom factorial import *\ndef test_3(): assert factorial(3) == 6\n```",
    "main.c": "```c\nint main(void) { return 0; }\n```",
    "": "```python\nfrom math import factorial\nf = is_prime = bool\nopen('plot.png', 'w')\nprint(1)\n```",
}


def completion(text, stream):
    if not stream:
        choice = {"message": {"content": text}, "finish_reason": "stop"}
        return json.dumps({"choices": [choice], "usage": USAGE})
    middle = len(text) // 2
    events = [{"choices": [{"delta": {"content": part}}]} for part in (text[:middle], text[middle:])]
    events += [{"choices": [{"delta": {}, "finish_reason": "stop"}]}, {"choices": [], "usage": USAGE}]
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with LOCK, open(self.server.log, "a") as log:
            request = {"path": self.path, "headers": dict(self.headers), "body": body}
            print(json.dumps(request), file=log)
            replies = self.server.replies
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if reply.startswith("@"):
            reply = Path(reply[1:]).read_text()
        if reply == "ECHO":
            task = body["messages"][-1]["content"].split("Task:\n")[1].splitlines()[0]
            reply = f"```python\n{task}\n```"
        if reply == "ANY":
            reply = next(text for cue, text in ANY.items() if cue in json.dumps(body["messages"]))
        if reply == "HANG":
            time.sleep(60)
        elif reply.startswith("HTTP "):
            self.answer(**json.loads(reply[5:]))
        else:
            self.answer(200, completion(reply, body.get("stream")))

    def answer(self, status, body, headers=None):
        data = body.encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def start(log, replies):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.log, server.replies = log, replies
    return server


if __name__ == "__main__":
    model = start(sys.argv[1], sys.argv[2:])
    print(model.server_port, flush=True)
    model.serve_forever()
