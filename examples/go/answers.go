package allot

import "time"

// Status is the present state of a workload.
type Status struct {
	State        string // pending, reserved, admitted, inactive or finished.
	ClusterQueue string
	Reason       string // Why it waits, or how it finished.
	Eviction     string // From an eviction until the next reservation.
	Charges      []Charge
	Placements   []Placement
	AdmittedAt   time.Time
	PastSeconds  int64
	Checks       map[string]string
}

// Placement is how many pods of a pod set go to the domain that has these node labels.
type Placement struct {
	PodSet string
	Count  int32
	Domain map[string]string
}

// Decision is what a job's turn would give.
type Decision struct {
	Outcome      string // Admit, Preempt or Wait.
	Reason       string
	ClusterQueue string
	Charges      []Charge
	Placements   []Placement
	Victims      []Victim
}

// Victim is a workload that would be evicted, and the rule that allows it.
type Victim struct{ Workload, Preemption string }

// Start is when a job would first fit.
type Start struct {
	Outlook  string    // known, unknown or never.
	At       time.Time // If it is known.
	WaitsFor []string
}

// Explanation has the main fields of allot explain -o json.
type Explanation struct {
	State    string
	Cause    string
	Summary  string
	Remedies []struct{ Text string }
}
