"""A cloud sandbox service on loopback, which prints its port.

It speaks one provider's protocol, quirks included, and runs the commands in local sandboxes, through the
sbx- tools on PATH. Each API request is appended to LOG; clouds/control.py has the calls that steer it.
"""

import argparse
import importlib
import os
import signal
import threading
import time
from pathlib import Path

from clouds.fleet import Fleet
from clouds.server import Server
from clouds.service import Service

# Every module in clouds/ is loaded, and each subclass of Service is the fake of the provider it is named for.
for path in sorted(Path(__file__).with_name("clouds").glob("[!_]*.py")):
    importlib.import_module(f"clouds.{path.stem}")
PROVIDERS = {fake.__name__.lower(): fake for fake in Service.__subclasses__()}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("provider", choices=PROVIDERS)
    parser.add_argument("log")
    parser.add_argument("--env", metavar="FILE", help="write the shell commands that point the tools here")
    parser.add_argument("--key", default="test-key-0123456789")
    parser.add_argument("--call-limit", type=float, help="seconds, for Lightning's 120 and Lizard's 600")
    parser.add_argument("--page", type=int, default=50, help="the most sandboxes in a page")
    parser.add_argument("--list-lag", type=float, default=0, help="seconds until a new sandbox is listed")
    parser.add_argument("--minute", type=float, default=60, help="seconds in Daytona's minute")
    parser.add_argument("--fixed-timeout", action="store_true", help="Lightning shows no extension")
    parser.add_argument("--tls", nargs=2, metavar=("CERT", "KEY"))
    parser.add_argument("--model", metavar="URL", help="a loopback endpoint behind Lightning's gateway")
    return parser.parse_args()


def write_environment(options, origin):
    """Every provider gets this address, so that no test can reach a real service."""
    with open(options.env, "w") as file:
        for name, fake in PROVIDERS.items():
            print(f"export {fake.URL_VARIABLE}={origin}{fake.URL_PATH}", file=file)
            print(f"unset {name.upper()}_API_KEY", file=file)


def main():
    options = parse_options()
    signals = []  # a handler that set an Event could interrupt the holder of its lock, and wait for ever
    for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        signal.signal(number, lambda number, _: signals.append(number))
    fleet = Fleet()
    try:
        server = Server(PROVIDERS[options.provider](fleet, options), options)
        if options.env:
            write_environment(options, server.base)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(server.server_address[1], flush=True)
        while not signals:
            time.sleep(0.02)
            fleet.reap()
    finally:
        fleet.close()
    os._exit(0)  # without waiting for the requests in flight


if __name__ == "__main__":
    main()
