// Package allot takes Kueue's scheduling decisions in process, through liballot.so.
package allot

/*
#cgo pkg-config: allot-c
#include <allot/c/allot.h>
*/
import "C"

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"
	"unsafe"
)

// Options are fixed when a Cluster is made. Kueue's own configuration is an object that is applied.
type Options struct {
	// Improve has the words of allot --improve. Nil removes every fault of Kueue's, and an empty list none.
	Improve []string `json:"improve"`
	// ChecksReady makes admission checks say yes at once in Settle.
	ChecksReady bool `json:"checksReady"`
}

// Cluster holds queues and workloads. It may be used from several goroutines, and has to be closed.
type Cluster struct {
	mutex  sync.Mutex
	handle *C.allot_cluster
	memory arena
}

func open(create func(**C.allot_cluster) *C.allot_error) (*Cluster, error) {
	if version := C.allot_abi_version(); version != C.ALLOT_ABI_VERSION {
		return nil, fmt.Errorf("allot: the library has ABI %d; expected %d", version, C.ALLOT_ABI_VERSION)
	}
	var handle *C.allot_cluster
	if err := takeError(create(&handle)); err != nil {
		return nil, err
	}
	return &Cluster{handle: handle}, nil
}

// New returns a cluster without any object.
func New(options Options) (*Cluster, error) {
	text, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	var memory arena
	defer memory.free()
	return open(func(out **C.allot_cluster) *C.allot_error { return C.allot_create(memory.text(string(text)), out) })
}

// Load is the inverse of Save.
func Load(saved []byte) (*Cluster, error) {
	return open(func(out **C.allot_cluster) *C.allot_error {
		return C.allot_load(start(saved), C.size_t(len(saved)), out)
	})
}

// Clone returns a what-if, which goes on exactly as c would.
func (c *Cluster) Clone() (clone *Cluster, err error) {
	err = c.with(func() (err error) {
		clone, err = open(func(out **C.allot_cluster) *C.allot_error { return C.allot_clone(c.handle, out) })
		return err
	})
	return clone, err
}

// Close frees the cluster. Every later call but Close returns ErrClosed.
func (c *Cluster) Close() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	C.allot_destroy(c.handle)
	c.handle = nil
	c.memory.free()
	return nil
}

func (c *Cluster) with(call func() error) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.handle == nil {
		return ErrClosed
	}
	defer c.memory.reset()
	return call()
}

// checked makes a call whose arguments are in c.memory, unless C would see one of them cut short.
func (c *Cluster) checked(call func() *C.allot_error) error {
	if c.memory.hasNul {
		return &Error{Code: Invalid, Message: "a name holds a NUL byte"}
	}
	return takeError(call())
}

// Apply creates or replaces Kubernetes objects, jobs included, from JSON or YAML.
func (c *Cluster) Apply(objects []byte, now time.Time) error {
	return c.with(func() error {
		return takeError(C.allot_apply(c.handle, start(objects), C.size_t(len(objects)), seconds(now)))
	})
}

// Erase deletes them.
func (c *Cluster) Erase(objects []byte, now time.Time) error {
	return c.with(func() error {
		return takeError(C.allot_erase(c.handle, start(objects), C.size_t(len(objects)), seconds(now)))
	})
}

// Submit queues a job as the workload "namespace/name".
func (c *Cluster) Submit(job Job, now time.Time) error {
	return c.with(func() error {
		plain := c.memory.job(job)
		return c.checked(func() *C.allot_error { return C.allot_submit(c.handle, plain, seconds(now)) })
	})
}

// Report tells what has happened to a workload.
func (c *Cluster) Report(workload string, news News, now time.Time) error {
	return c.with(func() error {
		plain := &alloc[C.allot_news](&c.memory, 1)[0]
		*plain = C.allot_news{size: C.sizeof_allot_news, kind: news.kind, number: C.int32_t(news.number),
			workload: c.memory.text(workload), name: c.memory.text(news.name)}
		return c.checked(func() *C.allot_error { return C.allot_report(c.handle, plain, seconds(now)) })
	})
}

// Advance moves the clock and fires the timers.
func (c *Cluster) Advance(now time.Time) (Outcome, error) { return c.run(C.ALLOT_ADVANCE, now) }

// Cycle also gives the first workload of each queue a turn.
func (c *Cluster) Cycle(now time.Time) (Outcome, error) { return c.run(C.ALLOT_CYCLE, now) }

// Settle runs cycles to the end, as if pods started and stopped at once. It is for what-ifs.
func (c *Cluster) Settle(now time.Time) (Outcome, error) { return c.run(C.ALLOT_SETTLE, now) }

func (c *Cluster) run(mode C.int32_t, now time.Time) (outcome Outcome, err error) {
	err = c.with(func() error {
		var plain *C.allot_outcome
		if err := takeError(C.allot_run(c.handle, mode, seconds(now), &plain)); err != nil {
			return err
		}
		outcome = toOutcome(plain)
		return nil
	})
	return outcome, err
}

// NextTimer says when to call Advance even if nothing else happens. The zero time is never.
func (c *Cluster) NextTimer() (when time.Time, err error) {
	err = c.with(func() error {
		var at C.int64_t
		err := takeError(C.allot_next_timer(c.handle, &at))
		if err == nil && at != C.ALLOT_NEVER {
			when = time.Unix(int64(at), 0).UTC()
		}
		return err
	})
	return when, err
}

// Status is the present state of a workload.
func (c *Cluster) Status(workload string) (answer Status, err error) {
	err = c.with(func() error {
		key := c.memory.text(workload)
		return c.ask(&answer, func(out **C.char) *C.allot_error { return C.allot_status(c.handle, key, out) })
	})
	return answer, err
}

// Explain says why a workload waits, runs or was evicted, and what would change that.
func (c *Cluster) Explain(workload string) (answer Explanation, err error) {
	err = c.with(func() error {
		key := c.memory.text(workload)
		return c.ask(&answer, func(out **C.char) *C.allot_error { return C.allot_explain(c.handle, key, out) })
	})
	return answer, err
}

// Decide says what a job's turn would give now. The job is not submitted.
func (c *Cluster) Decide(job Job) (answer Decision, err error) {
	err = c.with(func() error {
		plain := c.memory.job(job)
		return c.ask(&answer, func(out **C.char) *C.allot_error { return C.allot_decide(c.handle, plain, out) })
	})
	return answer, err
}

// EarliestStart says when a job would first fit without an eviction. The job is not submitted.
func (c *Cluster) EarliestStart(job Job) (answer Start, err error) {
	err = c.with(func() error {
		plain := c.memory.job(job)
		return c.ask(&answer, func(out **C.char) *C.allot_error { return C.allot_earliest_start(c.handle, plain, out) })
	})
	return answer, err
}

// Save returns all that a restart needs.
func (c *Cluster) Save() ([]byte, error) {
	var saved json.RawMessage
	err := c.with(func() error {
		return c.ask(&saved, func(out **C.char) *C.allot_error { return C.allot_save(c.handle, out) })
	})
	return saved, err
}

func (c *Cluster) ask(answer any, question func(**C.char) *C.allot_error) error {
	var text *C.char
	if err := c.checked(func() *C.allot_error { return question(&text) }); err != nil {
		return err
	}
	defer C.allot_free(unsafe.Pointer(text))
	return json.Unmarshal([]byte(C.GoString(text)), answer)
}

func seconds(at time.Time) C.int64_t { return C.int64_t(at.Unix()) }

func start(bytes []byte) *C.char {
	if len(bytes) == 0 {
		return nil
	}
	return (*C.char)(unsafe.Pointer(&bytes[0]))
}
