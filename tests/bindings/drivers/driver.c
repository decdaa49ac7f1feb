/* Plays the script of bindings_test.py from standard input, and prints the events. */
#include <allot/c/allot.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(allot_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", error->message);
  exit(1);
}

static const char* word(void) { return strtok(NULL, " \n"); }
static int64_t number(void) { return strtoll(word(), NULL, 10); }

static void submit(allot_cluster* cluster, int64_t now) {
  allot_request requests[18][2];
  allot_pod_set pod_sets[18];
  allot_job job = {.size = sizeof job, .pod_sets = pod_sets};
  job.name = word();
  job.uid = word();
  job.queue = word();
  job.priority = (int32_t)number();
  job.time_limit = (int32_t)number();
  job.created = number();
  for (const char* name = word(); name != NULL; name = word()) {
    allot_request* asked = requests[job.pod_set_count];
    allot_pod_set pods = {.size = sizeof pods, .name = name, .count = (int32_t)number(), .requests = asked};
    asked[0] = (allot_request){"cpu", number()};
    asked[1] = (allot_request){"memory", number()};
    pods.request_count = asked[1].amount > 0 ? 2 : 1;
    pod_sets[job.pod_set_count++] = pods;
  }
  check(allot_submit(cluster, &job, now));
}

static void run(allot_cluster* cluster, int32_t mode, int64_t now) {
  const allot_outcome* outcome = NULL;
  check(allot_run(cluster, mode, now, &outcome));
  for (size_t i = 0; i < outcome->event_count; ++i) {
    const allot_event* e = outcome->events[i];
    printf("%" PRId32 ",%s,%s,%s,%s,%s,%" PRId64, e->type, e->workload, e->reason, e->preemption, e->by,
           e->cluster_queue, e->past_seconds);
    for (const allot_charge* c = e->charges; c != e->charges + e->charge_count; ++c) {
      printf(",%s,%" PRId32 ",%s,%s", c->pod_set, c->count, c->resource, c->flavor);
    }
    putchar(' ');
  }
  putchar('\n');
}

int main(void) {
  static char line[1 << 16];
  allot_cluster* cluster = NULL;
  check(allot_create("{\"improve\": []}", &cluster));
  while (fgets(line, sizeof line, stdin) != NULL) {
    const char* verb = strtok(line, " ");
    const int64_t now = number();
    if (strcmp(verb, "apply") == 0) {
      const char* objects = strtok(NULL, "\n");
      check(allot_apply(cluster, objects, strlen(objects), now));
    } else if (strcmp(verb, "submit") == 0) {
      submit(cluster, now);
    } else if (strcmp(verb, "report") == 0) {
      allot_news news = {.size = sizeof news};
      news.kind = (int32_t)number();
      news.workload = word();
      check(allot_report(cluster, &news, now));
    } else {
      run(cluster, strcmp(verb, "cycle") == 0 ? ALLOT_CYCLE : ALLOT_ADVANCE, now);
    }
  }
  allot_destroy(cluster);
  return 0;
}
