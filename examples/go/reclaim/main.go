// The README's reclaim: analytics has borrowed GPUs, and vision takes them back. Usage: reclaim QUEUES.yaml
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"allot"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reclaim QUEUES.yaml")
	}
	now := time.Now()
	cluster := must(allot.New(allot.Options{}))
	defer cluster.Close()
	check(cluster.Apply(must(os.ReadFile(os.Args[1])), now))

	submit := func(name, queue string, pods int32) {
		workers := allot.PodSet{Count: pods, Requests: map[string]int64{"nvidia.com/gpu": 2}}
		check(cluster.Submit(allot.Job{Name: name, Queue: queue, PodSets: []allot.PodSet{workers}}, now))
		for _, event := range must(cluster.Settle(now)).Events {
			switch event.Type {
			case allot.Admitted:
				fmt.Println(event.Workload, "runs")
			case allot.Evicted:
				fmt.Printf("%s is evicted by %s (%s)\n", event.Workload, event.By, event.Preemption)
			}
		}
		now = now.Add(time.Minute)
	}
	submit("report", "analytics", 1)
	submit("backfill", "analytics", 3)
	submit("train", "vision", 3)
}
