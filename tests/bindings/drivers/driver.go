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

func readJob(text string) (job allot.Job) {
	var limit, created int64
	scan(text, &job.Name, &job.UID, &job.Queue, &job.Priority, &limit, &created)
	job.TimeLimit, job.Created = time.Duration(limit)*time.Second, time.Unix(created, 0)
	for words := strings.Fields(text)[6:]; len(words) > 0; words = words[4:] {
		var pods allot.PodSet
		var cpu, memory int64
		scan(strings.Join(words, " "), &pods.Name, &pods.Count, &cpu, &memory)
		pods.Requests = map[string]int64{"cpu": cpu}
		if memory > 0 {
			pods.Requests["memory"] = memory
		}
		job.PodSets = append(job.PodSets, pods)
	}
	return job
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
		var second int64
		scan(parts[1], &second)
		switch now := time.Unix(second, 0); parts[0] {
		case "apply":
			check(cluster.Apply([]byte(parts[2]), now))
		case "submit":
			check(cluster.Submit(readJob(parts[2]), now))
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
