package allot

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"testing"
	"time"
)

// Two queues of 4 GPUs in one cohort.
const queue = `
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: %[1]s}
spec:
  cohortName: lab
  namespaceSelector: {}
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
  - {coveredResources: [gpu], flavors: [{name: h100, resources: [{name: gpu, nominalQuota: 4}]}]}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: %[1]s}, spec: {clusterQueue: %[1]s}}`

const flavor = `
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: h100}
spec: {nodeLabels: {model: h100}}`

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func gpuJob(name, queue string, gpus int32) Job {
	return Job{Name: name, Queue: queue, PodSets: []PodSet{{Count: gpus, Requests: map[string]int64{"gpu": 1}}}}
}

func newLab(t testing.TB) *Cluster {
	cluster := must(New(Options{}))
	t.Cleanup(func() { cluster.Close() })
	equal(t, cluster.Apply([]byte(flavor+fmt.Sprintf(queue, "guest")+fmt.Sprintf(queue, "owner")), noon), nil)
	return cluster
}

// The guest runs on 6 GPUs, for an hour at the most.
func busyLab(t testing.TB) *Cluster {
	cluster, big := newLab(t), gpuJob("big", "guest", 6)
	big.TimeLimit = time.Hour
	equal(t, cluster.Submit(big, noon), nil)
	equal(t, must(cluster.Cycle(noon)), Outcome{Rest: Settled, Events: []Event{
		{Type: Reserved, At: noon, Workload: "default/big", ClusterQueue: "guest",
			Charges: []Charge{{"main", 6, "gpu", "h100", 6}}},
		{Type: Admitted, At: noon, Workload: "default/big"}}})
	return cluster
}

func TestReclaimWaitsForTheVictimsPods(t *testing.T) {
	cluster, later := busyLab(t), noon.Add(time.Minute)
	equal(t, cluster.Submit(gpuJob("home", "owner", 4), later), nil)
	equal(t, must(cluster.Cycle(later)).Events[1], Event{Type: Evicted, At: later, Workload: "default/big",
		Reason: "Preempted", Preemption: "InCohortReclamation", By: "default/home"})
	must(cluster.Cycle(later))
	equal(t, must(cluster.Status("default/home")).State, "pending")
	equal(t, cluster.Report("default/big", PodsGone, later), nil)
	equal(t, must(cluster.Cycle(later)).Events[0].PastRuntime, time.Minute)
	equal(t, must(cluster.Status("default/home")).AdmittedAt, later)
}

func TestQuestions(t *testing.T) {
	cluster := busyLab(t)
	equal(t, must(cluster.NextTimer()), noon.Add(time.Hour))
	equal(t, must(cluster.Decide(gpuJob("home", "owner", 4))).Victims, []Victim{{"default/big", "InCohortReclamation"}})
	equal(t, must(cluster.EarliestStart(gpuJob("next", "guest", 4))),
		Start{"known", noon.Add(time.Hour), []string{"default/big"}})
	picky := gpuJob("picky", "owner", 1)
	picky.PodSets[0].NodeSelector = map[string]string{"model": "l4"}
	equal(t, must(cluster.Decide(picky)).Reason, "NoMatchingFlavor")
	equal(t, must(cluster.Explain("default/big")).Cause, "Admitted")
}

func TestClonesAndLoadedClustersAreTheirOwn(t *testing.T) {
	cluster := busyLab(t)
	for _, other := range []*Cluster{must(cluster.Clone()), must(Load(must(cluster.Save())))} {
		equal(t, must(other.Status("default/big")), must(cluster.Status("default/big")))
		equal(t, other.Report("default/big", Succeeded, noon), nil)
		equal(t, must(cluster.Status("default/big")).State, "admitted")
		other.Close()
	}
}

func TestErrors(t *testing.T) {
	cluster := busyLab(t)
	equal(t, errors.Is(cluster.Submit(gpuJob("big", "guest", 1), noon), AlreadyExists), true)
	equal(t, errors.Is(cluster.Report("default/none", Failed, noon), NotFound), true)
	equal(t, errors.Is(cluster.Report("default/big\x00x", Failed, noon), Invalid), true)
	equal(t, errors.Is(cluster.Apply([]byte("{"), noon), Invalid), true)
	_, err := New(Options{Improve: []string{"everything"}})
	equal(t, errors.Is(err, Invalid), true)
	cluster.Close()
	equal(t, cluster.Submit(gpuJob("late", "guest", 1), noon), ErrClosed)
}

func TestGoroutinesMayShareACluster(t *testing.T) {
	cluster := newLab(t)
	var group sync.WaitGroup
	for i := 0; i < 8; i++ {
		group.Add(1)
		go func(name string) {
			defer group.Done()
			if err := cluster.Submit(gpuJob(name, "guest", 1), noon); err != nil {
				t.Error(err)
			}
		}(fmt.Sprint("job-", i))
	}
	group.Wait()
	equal(t, len(must(cluster.Settle(noon)).Events), 16)
}

func BenchmarkSubmitToFinish(b *testing.B) {
	cluster, job := newLab(b), gpuJob("job", "guest", 2)
	b.ReportAllocs()
	b.ResetTimer()
	for i := 0; i < b.N; i++ {
		if cluster.Submit(job, noon) != nil || len(must(cluster.Cycle(noon)).Events) != 2 ||
			cluster.Report("default/job", Succeeded, noon) != nil || cluster.Report("default/job", Deleted, noon) != nil {
			b.Fatal("the job did not run")
		}
	}
}
