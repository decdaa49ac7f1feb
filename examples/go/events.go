package allot

// #include <allot/c/allot.h>
import "C"

import (
	"fmt"
	"time"
	"unsafe"
)

// EventType says what an Event is about. Later releases may add types.
type EventType int

const (
	Reserved    EventType = C.ALLOT_EVENT_RESERVED // It got quota.
	Admitted    EventType = C.ALLOT_EVENT_ADMITTED // Its pods may run.
	Waits       EventType = C.ALLOT_EVENT_WAITS    // It had its turn, and got no quota.
	Evicted     EventType = C.ALLOT_EVENT_EVICTED  // Stop its pods, and then report PodsGone.
	Released    EventType = C.ALLOT_EVENT_RELEASED
	Deactivated EventType = C.ALLOT_EVENT_DEACTIVATED
	Replaced    EventType = C.ALLOT_EVENT_REPLACED
	Demoted     EventType = C.ALLOT_EVENT_DEMOTED
	Updated     EventType = C.ALLOT_EVENT_UPDATED
	Placed      EventType = C.ALLOT_EVENT_PLACED
)

var eventWords = []string{"reserved", "admitted", "waits", "evicted", "released", "deactivated", "replaced", "demoted",
	"updated", "placed"}

func (t EventType) String() string {
	if t < 0 || int(t) >= len(eventWords) {
		return fmt.Sprintf("EventType(%d)", int(t))
	}
	return eventWords[t]
}

// Event is a decision, or what follows from one. A field that does not apply is zero.
type Event struct {
	Type         EventType
	At           time.Time
	Workload     string
	Reason       string // Kueue's word for why it waits, is evicted or is deactivated.
	Preemption   string // With the reason "Preempted": by which rule.
	By           string // The preemptor, or the slice that replaces it.
	ClusterQueue string // Where it is reserved.
	Charges      []Charge
	PastRuntime  time.Duration // When it is released: its execution time so far.
}

// Charge is the quota that one pod set got of one resource.
type Charge struct {
	PodSet   string
	Count    int32
	Resource string
	Flavor   string
	Amount   int64 // For all Count pods.
}

// Rest says whether there is more to do after a run.
type Rest int

const (
	Settled   Rest = C.ALLOT_SETTLED
	Loops     Rest = C.ALLOT_LOOPS     // Settle found workloads that would preempt each other for ever.
	Undecided Rest = C.ALLOT_UNDECIDED // Another cycle would give someone a turn.
)

// Outcome has all events since the last run, in order.
type Outcome struct {
	Events []Event
	Rest   Rest
}

func toOutcome(plain *C.allot_outcome) Outcome {
	events := make([]Event, plain.event_count)
	for i, e := range unsafe.Slice(plain.events, plain.event_count) {
		events[i] = Event{Type: EventType(e._type), At: time.Unix(int64(e.at), 0).UTC(), Workload: C.GoString(e.workload),
			Reason: C.GoString(e.reason), Preemption: C.GoString(e.preemption), By: C.GoString(e.by),
			ClusterQueue: C.GoString(e.cluster_queue), PastRuntime: time.Duration(e.past_seconds) * time.Second}
		for _, c := range unsafe.Slice(e.charges, e.charge_count) {
			events[i].Charges = append(events[i].Charges, Charge{C.GoString(c.pod_set), int32(c.count),
				C.GoString(c.resource), C.GoString(c.flavor), int64(c.amount)})
		}
	}
	return Outcome{events, Rest(plain.rest)}
}
