#!/usr/bin/env python3
"""Usage: connect.py CONTEXT ALLOT_CONTROLLER [CONFIGURATION.yaml]

Runs the controller against the cluster of a kubectl context, until a watch ends. Start it again then.
"""

import contextlib
import json
import pathlib
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from typing import IO

KUEUE = "/apis/kueue.x-k8s.io/v1beta2/"
PATHS = ["/api/v1/namespaces", "/api/v1/limitranges", "/apis/node.k8s.io/v1/runtimeclasses",
         "/apis/scheduling.k8s.io/v1/priorityclasses", "/apis/batch/v1/jobs",
         *(KUEUE + name for name in ("workloadpriorityclasses", "resourceflavors", "admissionchecks", "cohorts",
                                     "clusterqueues", "localqueues", "workloads"))]


def forward(watch: IO[bytes], controller: IO[bytes], lock: threading.Lock) -> None:
    """An event is one line. A watch that has ended or failed would leave the controller blind, so it ends that too."""
    with contextlib.suppress(ValueError, BrokenPipeError):
        for line in watch:
            if json.loads(line)["type"] == "ERROR":
                break
            with lock:
                controller.write(line)
                controller.flush()
    with lock, contextlib.suppress(BrokenPipeError):
        controller.close()


def run(context: str, program: str, *configuration: str) -> int:
    kubectl = ["kubectl", "--context", context, "get", "--raw"]
    write = shlex.join([str(pathlib.Path(__file__).resolve().with_name("write")), "--context", context])
    with contextlib.ExitStack() as stack:
        def start(command: list[str], stdin: int, stdout: int | None) -> "subprocess.Popen[bytes]":
            process = subprocess.Popen(command, stdin=stdin, stdout=stdout)
            stack.callback(process.wait)
            stack.callback(process.terminate)
            return process

        listing = stack.enter_context(tempfile.NamedTemporaryFile())
        watches = []
        for path in PATHS:
            objects = subprocess.run([*kubectl, path], stdout=subprocess.PIPE, check=True).stdout
            listing.write(objects)
            # From the very version that was listed, so that no change falls in between.
            version = json.loads(objects)["metadata"]["resourceVersion"]
            watches.append(start([*kubectl, f"{path}?watch=1&resourceVersion={version}"], subprocess.DEVNULL,
                                 subprocess.PIPE))
        listing.flush()
        controller = start([program, "--write", write, *configuration, listing.name], subprocess.PIPE, None)
        lock = threading.Lock()
        for watch in watches:
            threading.Thread(target=forward, args=(watch.stdout, controller.stdin, lock), daemon=True).start()
        status = controller.wait()
    return status


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(run(*sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
