"""Queues and workloads behind a handle."""

import ctypes
import json
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

from . import abi
from .values import Code, Error, Job, News, Outcome, Rest

Objects = str | bytes | Mapping[str, Any] | Sequence[Mapping[str, Any]]
Answer = dict[str, Any]


def as_bytes(objects: Objects) -> bytes:
    if isinstance(objects, bytes):
        return objects
    return (objects if isinstance(objects, str) else json.dumps(objects)).encode()


class Cluster:
    """May be used from several threads. `close`, or the end of a `with`, frees it at once."""

    def __init__(self, improve: Sequence[str] | None = None, checks_ready: bool = False) -> None:
        """`improve` has the words of `allot --improve`. None removes every fault of Kueue's, and [] none."""
        self._open("create", json.dumps({"improve": improve, "checksReady": checks_ready}).encode())

    def _open(self, function: str, *arguments: object) -> "Cluster":
        self._handle = ctypes.c_void_p()
        self._lock = threading.RLock()
        abi.call(function, *arguments, ctypes.byref(self._handle))
        self._destroy = weakref.finalize(self, abi.library().allot_destroy, self._handle)
        return self

    @classmethod
    def load(cls, saved: bytes) -> "Cluster":
        return cls.__new__(cls)._open("load", saved, len(saved))

    def clone(self) -> "Cluster":
        """A what-if, which goes on exactly as this cluster would."""
        with self._lock:
            return Cluster.__new__(Cluster)._open("clone", self._live())

    def close(self) -> None:
        with self._lock:
            self._destroy()

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """For pickle, multiprocessing and copy, which must not share the handle."""
        return Cluster.load, (self.save(),)

    def _live(self) -> ctypes.c_void_p:
        if not self._destroy.alive:
            raise Error("the cluster is closed", Code.WRONG_STATE)
        return self._handle

    def _call(self, function: str, *arguments: object) -> None:
        with self._lock:
            abi.call(function, self._live(), *arguments)

    def apply(self, objects: Objects, now: int) -> None:
        """Creates or replaces Kubernetes objects, jobs included: YAML, JSON, or what `json` can write."""
        text = as_bytes(objects)
        self._call("apply", text, len(text), abi.whole(now))

    def erase(self, objects: Objects, now: int) -> None:
        text = as_bytes(objects)
        self._call("erase", text, len(text), abi.whole(now))

    def submit(self, job: Job, now: int) -> None:
        """Its workload is called `namespace/name`."""
        self._call("submit", abi.from_job(job), abi.whole(now))

    def report(self, workload: str, news: News, now: int, *, number: int = 0, name: str = "") -> None:
        plain = abi.News(ctypes.sizeof(abi.News), news, abi.whole(number, 32), abi.text(workload), abi.text(name))
        self._call("report", plain, abi.whole(now))

    def advance(self, now: int) -> Outcome:
        """Moves the clock, and fires the timers."""
        return self._run(0, now)

    def cycle(self, now: int) -> Outcome:
        """Also gives the first workload of each queue a turn."""
        return self._run(1, now)

    def settle(self, now: int) -> Outcome:
        """Runs cycles to the end, as if pods started and stopped at once."""
        return self._run(2, now)

    def _run(self, mode: int, now: int) -> Outcome:
        pointer = ctypes.POINTER(abi.Outcome)()
        with self._lock:
            self._call("run", mode, abi.whole(now), ctypes.byref(pointer))
            plain = pointer.contents
            return Outcome([abi.to_event(e.contents) for e in plain.events[:plain.event_count]], Rest(plain.rest))

    def next_timer(self) -> int | None:
        """When to call `advance` even if nothing else happens."""
        when = ctypes.c_int64()
        self._call("next_timer", ctypes.byref(when))
        return None if when.value == abi.NEVER else when.value

    def status(self, workload: str) -> Answer:
        return dict(json.loads(self._ask("status", abi.text(workload))))

    def explain(self, workload: str) -> Answer:
        """As `allot explain -o json`."""
        return dict(json.loads(self._ask("explain", abi.text(workload))))

    def decide(self, job: Job) -> Answer:
        """What its turn would give now. It is not submitted."""
        return dict(json.loads(self._ask("decide", abi.from_job(job))))

    def earliest_start(self, job: Job) -> Answer:
        """When it would first fit without an eviction. It is not submitted."""
        return dict(json.loads(self._ask("earliest_start", abi.from_job(job))))

    def save(self) -> bytes:
        return self._ask("save")

    def _ask(self, function: str, *arguments: object) -> bytes:
        answer = ctypes.c_void_p()
        self._call(function, *arguments, ctypes.byref(answer))
        try:
            return ctypes.string_at(answer)
        finally:
            abi.library().allot_free(answer)
