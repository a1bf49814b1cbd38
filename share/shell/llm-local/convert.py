"""Converts a directory of safetensors to one GGUF file, with Ollama's importer.

usage: convert.py OLLAMA DIRECTORY WORK [QUANTIZATION TARGET]

Without TARGET it only checks that Ollama knows the architecture, for which no weights are needed.
WORK is a directory to make and remove.  Progress goes to stderr, and the cause of a failure to stdout.
"""

import http.client
import json
import sys
import threading
import time
from pathlib import Path

import gguf_header
from private_ollama import Ollama, OllamaError, leave_network, private_ollama

REPORT_SECONDS = 15
PRETOKENIZER = "tokenizer.ggml.pre"


def add_files(ollama: Ollama, directory: Path) -> dict[str, str]:
    files = {path.name: path for path in directory.iterdir() if path.suffix != ".part"}
    # Newer repositories keep the chat template in a file of its own, where Ollama does not look.
    if "chat_template.jinja" in files and "tokenizer_config.json" in files:
        config = json.loads(files["tokenizer_config.json"].read_bytes())
        config["chat_template"] = files["chat_template.jinja"].read_text("utf-8")
        files["tokenizer_config.json"] = ollama.home / "tokenizer_config.json"
        files["tokenizer_config.json"].write_text(json.dumps(config))
    return {name: ollama.add_blob(path) for name, path in files.items()}


def check_architecture(ollama: Ollama, directory: Path) -> None:
    empty = ollama.home / "empty"
    empty.touch()
    files = {"config.json": ollama.add_blob(directory / "config.json"), "a.safetensors": ollama.add_blob(empty)}
    try:
        ollama.call("/api/create", files=files)
    except OllamaError as error:
        if "unsupported architecture" in str(error):
            raise


def report_progress(stage: list[str]) -> None:
    start = time.monotonic()
    while True:
        time.sleep(REPORT_SECONDS)
        print(f"llm-local: {stage[0]} ({time.monotonic() - start:.0f} s so far)", file=sys.stderr)


def splits_digits(directory: Path) -> bool:
    """Whether the tokenizer splits text as llama.cpp's "smollm" does: into digits, then as GPT-2."""
    path = directory / "tokenizer.json"
    sequence = json.loads(path.read_bytes()).get("pre_tokenizer") if path.exists() else None
    return [step["type"] for step in (sequence or {}).get("pretokenizers", [])] == ["Digits", "ByteLevel"]


def convert(ollama: Ollama, directory: Path, quantization: str, target: Path) -> None:
    stage = ["converting the weights"]
    threading.Thread(target=report_progress, args=(stage,), daemon=True).start()
    for event in ollama.stream("/api/create", files=add_files(ollama, directory), quantize=quantization):
        if event.get("total"):
            stage[0] = f"quantizing: {100 * event.get('completed', 0) // event['total']}%"
    weights = ollama.weights()
    # For a tokenizer that Ollama does not know it names a default, which cuts code into other tokens
    # than those that the model was trained on.
    if gguf_header.get_string(weights, PRETOKENIZER) == "default" and splits_digits(directory):
        gguf_header.copy_with_string(weights, ollama.home / "corrected", PRETOKENIZER, "smollm")
        weights = ollama.home / "corrected"
    target.parent.mkdir(parents=True, exist_ok=True)
    weights.rename(target)


def main(program: str, directory: str, work: str, quantization: str = "", target: str = "") -> None:
    leave_network()
    try:
        with private_ollama(program, Path(work).resolve()) as ollama:
            if target:
                convert(ollama, Path(directory), quantization, Path(target))
            else:
                check_architecture(ollama, Path(directory))
    except (OllamaError, OSError, ValueError, http.client.HTTPException) as error:
        print(error)
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
