/* The README's reclaim: analytics has borrowed GPUs, and vision takes them back. Usage: reclaim <QUEUES.yaml */
#include <allot/c/allot.h>
#include <stdio.h>
#include <stdlib.h>

static void check(allot_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", error->message);
  allot_free(error);
  exit(1);
}

static void submit(allot_cluster* cluster, const char* name, const char* queue, int32_t pods, int64_t now) {
  const allot_request gpus = {"nvidia.com/gpu", 2};
  const allot_pod_set workers = {.size = sizeof workers, .count = pods, .requests = &gpus, .request_count = 1};
  const allot_job job = {.size = sizeof job, .name = name, .queue = queue, .pod_sets = &workers, .pod_set_count = 1};
  const allot_outcome* outcome = NULL;
  check(allot_submit(cluster, &job, now));
  check(allot_run(cluster, ALLOT_SETTLE, now, &outcome));
  for (size_t i = 0; i < outcome->event_count; ++i) {
    const allot_event* event = outcome->events[i];
    if (event->type == ALLOT_EVENT_ADMITTED) printf("%s runs\n", event->workload);
    if (event->type == ALLOT_EVENT_EVICTED) {
      printf("%s is evicted by %s (%s)\n", event->workload, event->by, event->preemption);
    }
  }
}

int main(void) {
  static char queues[1 << 20];
  const size_t length = fread(queues, 1, sizeof queues, stdin);
  if (!feof(stdin)) {
    fputs("this example reads less than 1 MiB\n", stderr);
    return 1;
  }
  allot_cluster* cluster = NULL;
  check(allot_create(NULL, &cluster));
  check(allot_apply(cluster, queues, length, 0));
  submit(cluster, "report", "analytics", 1, 0);
  submit(cluster, "backfill", "analytics", 3, 60);
  submit(cluster, "train", "vision", 3, 120);
  allot_destroy(cluster);
  return 0;
}
