"""A cloud sandbox service on loopback, which prints its port.

It speaks one provider's protocol, quirks included, and runs the commands in local sandboxes, through the
sbx- tools on PATH. Each API request is appended to LOG; clouds/control.py has the calls that steer it.
"""

import argparse
import os
import signal
import sys
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))  # -I leaves it out

from clouds.daytona import Daytona
from clouds.fleet import Fleet
from clouds.lightning import Lightning
from clouds.lizard import Lizard
from clouds.server import Server

PROVIDERS = {"daytona": Daytona, "lightning": Lightning, "lizard": Lizard}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("provider", choices=PROVIDERS)
    parser.add_argument("log")
    parser.add_argument("--key", default="test-key-0123456789")
    parser.add_argument("--call-limit", type=float, help="seconds, for Lightning's 120 and Lizard's 600")
    parser.add_argument("--page", type=int, default=50, help="the most sandboxes in a page")
    parser.add_argument("--list-lag", type=float, default=0, help="seconds until a new sandbox is listed")
    parser.add_argument("--minute", type=float, default=60, help="seconds in Daytona's minute")
    parser.add_argument("--tls", nargs=2, metavar=("CERT", "KEY"))
    parser.add_argument("--model", metavar="URL", help="a loopback endpoint behind Lightning's gateway")
    return parser.parse_args()


def main():
    options = parse_options()
    signals = []  # a handler that set an Event could interrupt the holder of its lock, and wait for ever
    for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        signal.signal(number, lambda number, _: signals.append(number))
    fleet = Fleet()
    try:
        server = Server(PROVIDERS[options.provider](fleet, options), options)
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
