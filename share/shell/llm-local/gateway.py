"""Serves one GGUF model with a private Ollama, and behaves towards llm-local as llama-server does.

usage: LLAMA_API_KEY=KEY gateway.py OLLAMA MODEL CONTEXT PARALLEL MAX_REPLY

It listens on a free port of the host's loopback and prints the address.  It passes on only chat
completions, and only those that bear the key.
"""

from __future__ import annotations

import contextlib
import hmac
import http.client
import json
import os
import struct
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import gguf_header
from private_ollama import Ollama, OllamaError, leave_network, private_ollama

# llama-server's defaults.  Ollama would penalise repeated tokens, of which code is full, and its
# OpenAI interface puts 1 for whichever of the first two a request omits.
SAMPLING = {"temperature": 0.8, "top_p": 0.95, "min_p": 0.05, "repeat_penalty": 1.0}
CHATML = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
)
TEMPLATE_BYTES = 512  # what a chat template may add to a request


class Gateway(ThreadingHTTPServer):
    request_queue_size = 1024
    ollama: Ollama
    name: str
    window: int


class Handler(BaseHTTPRequestHandler):
    server: Gateway

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def answer(self, status: int, body: dict[str, Any]) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def refuse(self, status: int, code: str, message: str) -> None:
        self.answer(status, {"error": {"type": code, "code": code, "message": message}})

    def admits(self, path: str) -> bool:
        key = f"Bearer {os.environ['LLAMA_API_KEY']}"
        if not hmac.compare_digest(self.headers.get("Authorization", "").encode(), key.encode()):
            self.refuse(401, "authentication_error", "invalid API key")
        elif self.path != path:
            self.refuse(404, "not_found_error", "only /v1/chat/completions and /v1/models are served")
        else:
            return True
        return False

    def do_GET(self) -> None:
        if self.path == "/health":
            self.answer(200, {"status": "ok"})
        elif self.admits("/v1/models"):
            self.answer(200, {"object": "list", "data": [{"id": self.server.name, "object": "model"}]})

    def do_POST(self) -> None:
        if not self.admits("/v1/chat/completions"):
            return
        try:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = {"temperature": SAMPLING["temperature"], "top_p": SAMPLING["top_p"], **json.loads(body)}
        except (ValueError, TypeError):
            return self.refuse(400, "invalid_request_error", "the request is not a JSON object")
        if len(body) + TEMPLATE_BYTES > self.server.window and self.overflows(request):
            message = f"the request exceeds the context window of {self.server.window} tokens"
            return self.refuse(400, "context_length_exceeded", message)
        with contextlib.suppress(ConnectionError):
            self.relay(request)

    def overflows(self, request: dict[str, Any]) -> bool:
        """Ollama's OpenAI interface silently cuts a long prompt.  Its own interface can refuse one.

        Ollama caches the prompt, so the real request does not have to read it again.
        """
        try:
            self.server.ollama.call(
                "/api/chat", messages=request.get("messages"), truncate=False, options={"num_predict": 1}
            )
        except OllamaError as error:
            return "exceeds the context length" in str(error)
        return False

    def relay(self, request: dict[str, Any]) -> None:
        with self.server.ollama.post(self.path, request) as response:
            self.send_response(response.status)
            self.send_header("Content-Type", response.getheader("Content-Type", "application/json"))
            self.end_headers()
            while block := response.read1(1 << 16):
                self.wfile.write(block)


def load(ollama: Ollama, model: Path, parameters: dict[str, Any]) -> int:
    """Registers the model and loads it.  Returns the longest context that it was trained for."""
    # Ollama writes to the inode of a file that it registers, and the model may be somebody else's.
    # So it registers the metadata alone, and a link to the model then takes that file's place.
    header = ollama.home / "header.gguf"
    header.write_bytes(gguf_header.without_tensors(model))
    files = {header.name: ollama.add_blob(header)}
    ollama.call("/api/create", files=files, parameters=parameters)
    shown = ollama.call("/api/show")

    # Ollama cannot run a model's own template.  It takes a similar one of its own, or else none.
    if shown.get("template", "").strip() in ("", "{{ .Prompt }}") and "RENDERER" not in shown["modelfile"]:
        if "<|im_start|>" in gguf_header.get_string(model, "tokenizer.chat_template"):
            parameters = {**parameters, "stop": ["<|im_start|>", "<|im_end|>"]}
            ollama.call("/api/create", files=files, parameters=parameters, template=CHATML)
        else:
            print("warning: Ollama has no chat template for this model, so its answers may be nonsense")
    header.unlink()
    header.symlink_to(model.resolve())
    ollama.call("/api/generate")
    facts = shown["model_info"]
    return int(facts.get(f"{facts['general.architecture']}.context_length", parameters["num_ctx"]))


def main(program: str, model: str, context: str, parallel: str, max_reply: str) -> None:
    gateway = Gateway(("127.0.0.1", 0), Handler)
    if not leave_network():
        print("warning: this system allows no network namespace, so its other users can reach Ollama")
    home = Path(tempfile.mkdtemp(prefix="llm-local.")).resolve()
    # Ollama gives each of its parallel requests num_ctx tokens.
    with private_ollama(program, home, OLLAMA_NUM_PARALLEL=parallel, OLLAMA_KEEP_ALIVE="-1") as ollama:
        parameters = {**SAMPLING, "num_ctx": int(context), "num_predict": int(max_reply)}
        if threads := os.environ.get("LLAMA_ARG_THREADS"):
            parameters["num_thread"] = int(threads)
        gateway.window = min(int(context), load(ollama, Path(model), parameters))
        gateway.ollama, gateway.name = ollama, Path(model).stem
        print(f"listening on http://127.0.0.1:{gateway.server_port}", flush=True)
        gateway.serve_forever()


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (OllamaError, OSError, http.client.HTTPException) as error:
        sys.exit(str(error))
    except (struct.error, OverflowError, MemoryError):
        sys.exit("the model's header is damaged")
