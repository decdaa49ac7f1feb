"""allot/c/allot.h, for ctypes."""

import ctypes
import functools
import operator
import os
from ctypes import POINTER, Structure, c_char_p, c_int32, c_int64, c_size_t, c_void_p, sizeof
from typing import Any

from . import values

VERSION = 1
NEVER = 2**63 - 1


class Error(Structure):
    _fields_ = [("size", c_size_t), ("code", c_int32), ("message", c_char_p)]


class Request(Structure):
    _fields_ = [("resource", c_char_p), ("amount", c_int64)]


class Label(Structure):
    _fields_ = [("key", c_char_p), ("value", c_char_p)]


class Toleration(Structure):
    _fields_ = [("key", c_char_p), ("value", c_char_p), ("effect", c_char_p)]


class PodSet(Structure):
    _fields_ = [("size", c_size_t), ("name", c_char_p), ("count", c_int32), ("min_count", c_int32),
                ("requests", POINTER(Request)), ("request_count", c_size_t),
                ("node_selector", POINTER(Label)), ("node_selector_count", c_size_t),
                ("tolerations", POINTER(Toleration)), ("toleration_count", c_size_t),
                ("required_topology", c_char_p), ("preferred_topology", c_char_p)]


class Job(Structure):
    _fields_ = [("size", c_size_t), ("ns", c_char_p), ("name", c_char_p), ("queue", c_char_p),
                ("pod_sets", POINTER(PodSet)), ("pod_set_count", c_size_t),
                ("priority", c_int32), ("time_limit", c_int32), ("created", c_int64), ("uid", c_char_p)]


class News(Structure):
    _fields_ = [("size", c_size_t), ("kind", c_int32), ("number", c_int32), ("workload", c_char_p), ("name", c_char_p)]


class Charge(Structure):
    _fields_ = [("pod_set", c_char_p), ("count", c_int32), ("resource", c_char_p), ("flavor", c_char_p),
                ("amount", c_int64)]


class Event(Structure):
    _fields_ = [("size", c_size_t), ("type", c_int32), ("at", c_int64), ("workload", c_char_p), ("reason", c_char_p),
                ("preemption", c_char_p), ("by", c_char_p), ("cluster_queue", c_char_p),
                ("charges", POINTER(Charge)), ("charge_count", c_size_t), ("past_seconds", c_int64)]


class Outcome(Structure):
    _fields_ = [("size", c_size_t), ("events", POINTER(POINTER(Event))), ("event_count", c_size_t), ("rest", c_int32)]


OUT = POINTER(c_void_p)
ARGUMENTS: dict[str, list[Any]] = {
    "create": [c_char_p, OUT],
    "clone": [c_void_p, OUT],
    "apply": [c_void_p, c_char_p, c_size_t, c_int64],
    "erase": [c_void_p, c_char_p, c_size_t, c_int64],
    "submit": [c_void_p, POINTER(Job), c_int64],
    "report": [c_void_p, POINTER(News), c_int64],
    "run": [c_void_p, c_int32, c_int64, POINTER(POINTER(Outcome))],
    "next_timer": [c_void_p, POINTER(c_int64)],
    "status": [c_void_p, c_char_p, OUT],
    "explain": [c_void_p, c_char_p, OUT],
    "decide": [c_void_p, POINTER(Job), OUT],
    "earliest_start": [c_void_p, POINTER(Job), OUT],
    "save": [c_void_p, OUT],
    "load": [c_char_p, c_size_t, OUT],
}


@functools.cache
def library() -> ctypes.CDLL:
    """The file that ALLOT_LIBRARY names, or else the one that the system's loader finds."""
    loaded = ctypes.CDLL(os.environ.get("ALLOT_LIBRARY", f"liballot.so.{VERSION}"))
    if loaded.allot_abi_version() != VERSION:
        raise values.Error(f"the library has ABI {loaded.allot_abi_version()}; expected {VERSION}")
    for name, arguments in ARGUMENTS.items():
        function = getattr(loaded, "allot_" + name)
        function.argtypes, function.restype = arguments, POINTER(Error)
    for function in (loaded.allot_free, loaded.allot_destroy):
        function.argtypes, function.restype = [c_void_p], None
    return loaded


def call(name: str, *arguments: object) -> None:
    if error := getattr(library(), "allot_" + name)(*arguments):
        refusal = values.Error(error.contents.message.decode(), values.Code(error.contents.code))
        library().allot_free(error)
        raise refusal


def text(value: str) -> bytes:
    if "\0" in value:
        raise values.Error(f"{value!r} holds a NUL")
    return value.encode()


def whole(number: int, bits: int = 64) -> int:
    """ctypes would cut off what does not fit."""
    if not -2**(bits - 1) <= operator.index(number) < 2**(bits - 1):
        raise values.Error(f"{number} does not fit in {bits} bits")
    return operator.index(number)


def span(kind: Any, items: list[Any]) -> tuple[Any, int]:
    return (kind * len(items))(*items), len(items)


def from_pod_set(pods: values.PodSet) -> PodSet:
    return PodSet(sizeof(PodSet), text(pods.name), whole(pods.count, 32), whole(pods.min_count, 32),
                  *span(Request, [Request(text(name), whole(amount)) for name, amount in pods.requests.items()]),
                  *span(Label, [Label(text(key), text(value)) for key, value in pods.node_selector.items()]),
                  *span(Toleration, [Toleration(text(t.key), text(t.value), text(t.effect)) for t in pods.tolerations]),
                  text(pods.required_topology), text(pods.preferred_topology))


def from_job(job: values.Job) -> Job:
    return Job(sizeof(Job), text(job.namespace), text(job.name), text(job.queue),
               *span(PodSet, [from_pod_set(pods) for pods in job.pod_sets]),
               whole(job.priority, 32), whole(job.time_limit, 32), whole(job.created), text(job.uid))


def to_event(event: Event) -> values.Event:
    charges = (values.Charge(c.pod_set.decode(), c.count, c.resource.decode(), c.flavor.decode(), c.amount)
               for c in event.charges[:event.charge_count])
    return values.Event(values.EventType(event.type), event.at, event.workload.decode(), event.reason.decode(),
                        event.preemption.decode(), event.by.decode(), event.cluster_queue.decode(), tuple(charges),
                        event.past_seconds)
