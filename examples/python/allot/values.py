"""What goes into a cluster, and what comes out. Times are whole seconds since 1970, or since any later origin."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


class OpenEnum(enum.IntEnum):
    """A later library may give values that have no name here."""

    @classmethod
    def _missing_(cls, value: object) -> "OpenEnum | None":
        if not isinstance(value, int):
            return None
        member = int.__new__(cls, value)
        member._name_, member._value_ = f"UNKNOWN_{value}", value
        return member


class Code(OpenEnum):
    INVALID = 0
    NOT_FOUND = 1
    ALREADY_EXISTS = 2
    WRONG_STATE = 3
    LIMIT = 5
    BROKEN = 100  # Memory ran out: the cluster can only be closed.


class Error(Exception):
    """A refusal, after which nothing has changed but, for `apply` and `erase`, the clock."""

    def __init__(self, message: str, code: Code = Code.INVALID) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Toleration:
    """An empty field matches anything."""

    key: str = ""
    value: str = ""
    effect: str = ""


@dataclass(frozen=True)
class PodSet:
    count: int
    requests: Mapping[str, int]  # Of one pod: thousandths of a core for "cpu", and else whole units.
    name: str = "main"
    min_count: int = 0  # Above 0, it allows partial admission.
    node_selector: Mapping[str, str] = field(default_factory=dict)
    tolerations: Sequence[Toleration] = ()
    required_topology: str = ""
    preferred_topology: str = ""


@dataclass(frozen=True)
class Job:
    name: str
    queue: str  # A LocalQueue of its namespace.
    pod_sets: Sequence[PodSet]
    namespace: str = "default"
    priority: int = 0
    time_limit: int = 0  # Over all its admissions. 0: none.
    created: int = 0  # Its place in the queue. 0: the time of the call.
    uid: str = ""  # The last tie-break between victims, smaller first.


class News(enum.IntEnum):
    SUCCEEDED = 0
    FAILED = 1
    DELETED = 2  # Until then, the status of a finished workload is kept.
    PODS_GONE = 3  # After an eviction: it gives up its quota, and queues again.
    PODS_READY = 4
    PODS_NOT_READY = 5
    ACTIVATED = 6
    DEACTIVATED = 7
    PRIORITY_CHANGED = 8  # To `number`.
    CHECK_READY = 9  # The admission check `name` answers.
    CHECK_RETRY = 10  # After `number` seconds.
    CHECK_REJECTED = 11
    RESERVATION_FAILED = 12  # The decision could not be stored, and is taken back.
    EVICTION_FAILED = 13


class EventType(OpenEnum):
    RESERVED = 0  # It got quota.
    ADMITTED = 1  # Its pods may run.
    WAITS = 2  # It had its turn, and got no quota.
    EVICTED = 3  # Stop its pods, and then report PODS_GONE.
    RELEASED = 4
    DEACTIVATED = 5
    REPLACED = 6
    DEMOTED = 7
    UPDATED = 8
    PLACED = 9


@dataclass(frozen=True)
class Charge:
    """The quota that one pod set got of one resource, for all `count` pods."""

    pod_set: str
    count: int
    resource: str
    flavor: str
    amount: int


@dataclass(frozen=True)
class Event:
    type: EventType
    at: int
    workload: str
    reason: str = ""  # Kueue's word for why it waits, is evicted or is deactivated.
    preemption: str = ""  # With the reason "Preempted": by which rule.
    by: str = ""  # The preemptor, or the slice that replaces it.
    cluster_queue: str = ""  # Where it is reserved.
    charges: tuple[Charge, ...] = ()
    past_seconds: int = 0  # When it is released: its execution time so far.


class Rest(OpenEnum):
    SETTLED = 0
    LOOPS = 1  # `settle` found workloads that would preempt each other for ever.
    UNDECIDED = 2  # Another cycle would give someone a turn.


@dataclass(frozen=True)
class Outcome:
    events: list[Event]  # All since the last run, in order.
    rest: Rest
