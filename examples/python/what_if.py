"""How large a job can vision start before a borrower is evicted? Usage: what_if.py QUEUES.yaml"""

import pathlib
import sys

import allot


def gpu_job(name: str, queue: str, gpus: int) -> allot.Job:
    return allot.Job(name, queue, [allot.PodSet(gpus, {"nvidia.com/gpu": 1})])


def main(queues: pathlib.Path) -> None:
    with allot.Cluster() as cluster:
        cluster.apply(queues.read_bytes(), now=0)
        cluster.submit(gpu_job("report", "analytics", 2), now=0)
        cluster.submit(gpu_job("backfill", "analytics", 6), now=1)
        cluster.settle(now=1)

        for gpus in (2, 4, 6, 12):
            with cluster.clone() as trial:
                trial.submit(gpu_job("train", "vision", gpus), now=60)
                events = trial.settle(now=60).events
                victims = [event.workload for event in events if event.type == allot.EventType.EVICTED]
                print(f"{gpus:2} GPUs: {trial.status('default/train')['state']}, evicts {victims}")


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
