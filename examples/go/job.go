package allot

// #include <allot/c/allot.h>
import "C"

import (
	"math"
	"time"
)

// Job is pod sets that start together or not at all.
type Job struct {
	Namespace string // Empty is "default".
	Name      string
	Queue     string // A LocalQueue of that namespace.
	PodSets   []PodSet
	Priority  int32
	TimeLimit time.Duration // Over all its admissions, rounded up to seconds. Zero is none.
	Created   time.Time     // Its place in the queue. Zero is the time of the call.
	UID       string        // Optional: the last tie-break between victims, smaller first.
}

// PodSet is identical pods.
type PodSet struct {
	Name              string // Empty is "main".
	Count             int32
	MinCount          int32            // Above 0, it allows partial admission.
	Requests          map[string]int64 // Of one pod: thousandths of a core for "cpu", and else whole units.
	NodeSelector      map[string]string
	Tolerations       []Toleration
	RequiredTopology  string
	PreferredTopology string
}

// Toleration tolerates a taint. An empty field matches anything.
type Toleration struct{ Key, Value, Effect string }

// News is something that has happened to a workload.
type News struct {
	kind   C.int32_t
	number int32
	name   string
}

var (
	Succeeded         = News{kind: C.ALLOT_SUCCEEDED}
	Failed            = News{kind: C.ALLOT_FAILED}
	Deleted           = News{kind: C.ALLOT_DELETED}   // Until then, the status of a finished workload is kept.
	PodsGone          = News{kind: C.ALLOT_PODS_GONE} // After an eviction: it gives up its quota.
	PodsReady         = News{kind: C.ALLOT_PODS_READY}
	PodsNotReady      = News{kind: C.ALLOT_PODS_NOT_READY}
	SwitchedOn        = News{kind: C.ALLOT_ACTIVATED}
	SwitchedOff       = News{kind: C.ALLOT_DEACTIVATED}
	ReservationFailed = News{kind: C.ALLOT_RESERVATION_FAILED} // It could not be stored, and is taken back.
	EvictionFailed    = News{kind: C.ALLOT_EVICTION_FAILED}
)

// PriorityChanged gives the workload another priority.
func PriorityChanged(to int32) News { return News{kind: C.ALLOT_PRIORITY_CHANGED, number: to} }

// CheckReady is an admission check's yes.
func CheckReady(check string) News { return News{kind: C.ALLOT_CHECK_READY, name: check} }

// CheckRejected is its final no.
func CheckRejected(check string) News { return News{kind: C.ALLOT_CHECK_REJECTED, name: check} }

// CheckRetry asks for another try after a while.
func CheckRetry(check string, after time.Duration) News {
	return News{kind: C.ALLOT_CHECK_RETRY, name: check, number: wholeSeconds(after)}
}

func wholeSeconds(duration time.Duration) int32 {
	if duration < 0 {
		return -1 // The library refuses it.
	}
	return int32(math.Min(math.Ceil(duration.Seconds()), math.MaxInt32))
}

func (a *arena) job(job Job) *C.allot_job {
	podSets := alloc[C.allot_pod_set](a, len(job.PodSets))
	for i, podSet := range job.PodSets {
		podSets[i] = a.podSet(podSet)
	}
	plain := &alloc[C.allot_job](a, 1)[0]
	*plain = C.allot_job{size: C.sizeof_allot_job, ns: a.text(job.Namespace), name: a.text(job.Name), uid: a.text(job.UID),
		queue: a.text(job.Queue), priority: C.int32_t(job.Priority), time_limit: C.int32_t(wholeSeconds(job.TimeLimit))}
	plain.pod_sets, plain.pod_set_count = span(podSets)
	if !job.Created.IsZero() {
		plain.created = seconds(job.Created)
	}
	return plain
}

func (a *arena) podSet(podSet PodSet) C.allot_pod_set {
	requests := alloc[C.allot_request](a, len(podSet.Requests))[:0]
	for resource, amount := range podSet.Requests {
		requests = append(requests, C.allot_request{resource: a.text(resource), amount: C.int64_t(amount)})
	}
	labels := alloc[C.allot_label](a, len(podSet.NodeSelector))[:0]
	for key, value := range podSet.NodeSelector {
		labels = append(labels, C.allot_label{key: a.text(key), value: a.text(value)})
	}
	tolerations := alloc[C.allot_toleration](a, len(podSet.Tolerations))
	for i, t := range podSet.Tolerations {
		tolerations[i] = C.allot_toleration{key: a.text(t.Key), value: a.text(t.Value), effect: a.text(t.Effect)}
	}
	plain := C.allot_pod_set{size: C.sizeof_allot_pod_set, name: a.text(podSet.Name), count: C.int32_t(podSet.Count),
		min_count: C.int32_t(podSet.MinCount), required_topology: a.text(podSet.RequiredTopology),
		preferred_topology: a.text(podSet.PreferredTopology)}
	plain.requests, plain.request_count = span(requests)
	plain.node_selector, plain.node_selector_count = span(labels)
	plain.tolerations, plain.toleration_count = span(tolerations)
	return plain
}
