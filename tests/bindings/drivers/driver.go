// Plays the script of bindings_test.py from standard input, and prints the events.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"allot"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func scan(text string, values ...any) {
	_, err := fmt.Sscan(text, values...)
	check(err)
}

func show(outcome allot.Outcome, err error) {
	check(err)
	for _, e := range outcome.Events {
		fmt.Printf("%d,%s,%s,%s,%s,%s,%d", e.Type, e.Workload, e.Reason, e.Preemption, e.By, e.ClusterQueue,
			e.PastRuntime/time.Second)
		for _, c := range e.Charges {
			fmt.Printf(",%s,%d,%s,%s", c.PodSet, c.Count, c.Resource, c.Flavor)
		}
		fmt.Print(" ")
	}
	fmt.Println()
}

func main() {
	news := map[int]allot.News{0: allot.Succeeded, 3: allot.PodsGone, 6: allot.SwitchedOn, 7: allot.SwitchedOff}
	cluster, err := allot.New(allot.Options{Improve: []string{}})
	check(err)
	defer cluster.Close()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		parts := strings.SplitN(lines.Text()+" ", " ", 3)
		var second, limit, created, cpu int64
		scan(parts[1], &second)
		switch now := time.Unix(second, 0); parts[0] {
		case "apply":
			check(cluster.Apply([]byte(parts[2]), now))
		case "submit":
			job := allot.Job{PodSets: make([]allot.PodSet, 1)}
			scan(parts[2], &job.Name, &job.UID, &job.Queue, &job.Priority, &limit, &created, &job.PodSets[0].Count, &cpu)
			job.TimeLimit, job.Created = time.Duration(limit)*time.Second, time.Unix(created, 0)
			job.PodSets[0].Requests = map[string]int64{"cpu": cpu}
			check(cluster.Submit(job, now))
		case "report":
			var kind int
			var workload string
			scan(parts[2], &kind, &workload)
			check(cluster.Report(workload, news[kind], now))
		case "cycle":
			show(cluster.Cycle(now))
		default:
			show(cluster.Advance(now))
		}
	}
}
