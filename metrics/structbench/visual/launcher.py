"""Run as a script: set resource limits, then become the command, with none of our environment.

Usage: launcher.py SETTINGS_JSON ARGUMENT...
"""

import contextlib
import json
import os
import resource
import sys
from pathlib import Path


def main() -> None:
    settings = json.loads(sys.argv[1])
    limits = {
        resource.RLIMIT_DATA: settings["memory"],
        resource.RLIMIT_FSIZE: settings["file"],
        resource.RLIMIT_CORE: 0,
    }
    with contextlib.suppress(OSError):
        # The kernel counts all of a user's threads, so the allowance comes on top of what is running.
        running = int(Path("/proc/loadavg").read_text().split()[3].split("/")[1])
        limits[resource.RLIMIT_NPROC] = running + settings["threads"]
    for name, value in limits.items():
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(name, (value, value))
    os.chdir(settings["folder"])
    os.execve(settings["command"][0], settings["command"] + sys.argv[2:], settings["environment"])


if __name__ == "__main__":
    main()
