/* allot from C99, and from any language that can call C: docs/bindings.md. Link liballot.so (pkg-config allot-c).
 *
 * - A function that can fail returns null, or an error that the caller frees. After an error nothing has changed,
 *   except that a refused allot_apply or allot_erase may have moved the clock, as ALLOT_ADVANCE does.
 * - A struct that begins with `size` can grow. Zero one that you fill in, and set `size` to its `sizeof`. Of one that
 *   you are given, read only what lies within `size`.
 * - Strings are UTF-8 and end with a NUL. Where one is optional, null and "" are the same. Nothing that is passed in is
 *   kept beyond the call.
 * - Times are seconds since 1970, up to the year 9999. The library reads no clock, and its own never moves back.
 * - One thread at a time may use a cluster. Different clusters, clones included, are independent.
 */
#ifndef ALLOT_C_ALLOT_H
#define ALLOT_C_ALLOT_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define ALLOT_API __attribute__((visibility("default")))
#else
#define ALLOT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define ALLOT_ABI_VERSION 1
#define ALLOT_NEVER INT64_MAX

typedef struct allot_cluster allot_cluster;

/* Later releases may add values to each enum, so the fields that hold them are plain integers. */
enum allot_error_code {
  ALLOT_INVALID = 0,
  ALLOT_NOT_FOUND = 1,
  ALLOT_ALREADY_EXISTS = 2,
  ALLOT_WRONG_STATE = 3,
  ALLOT_STALE = 4,
  ALLOT_LIMIT = 5,
  ALLOT_BROKEN = 100 /* Memory ran out, or the like. A cluster that was being changed can only be destroyed. */
};

typedef struct allot_error {
  size_t size;
  int32_t code;
  const char* message; /* What is wrong, where, and what would do. */
} allot_error;

/* ---- Jobs ---- */

typedef struct allot_request {
  const char* resource;
  int64_t amount; /* Thousandths of a core for "cpu", and else whole units, such as bytes. */
} allot_request;

typedef struct allot_label {
  const char* key;
  const char* value;
} allot_label;

typedef struct allot_toleration {
  const char* key;    /* Optional: any taint. */
  const char* value;  /* Optional: any value. */
  const char* effect; /* Optional: any effect. */
} allot_toleration;

/* Identical pods. */
typedef struct allot_pod_set {
  size_t size;
  const char* name; /* Optional: "main". */
  int32_t count;
  int32_t min_count;             /* Above 0, it allows partial admission. */
  const allot_request* requests; /* Of one pod. */
  size_t request_count;
  const allot_label* node_selector;
  size_t node_selector_count;
  const allot_toleration* tolerations;
  size_t toleration_count;
  const char* required_topology;  /* Optional: the label of the level of which one domain must hold all pods. */
  const char* preferred_topology; /* Optional. */
} allot_pod_set;

/* Pod sets that start together or not at all. Its workload is called "namespace/name". */
typedef struct allot_job {
  size_t size;
  const char* ns; /* Optional: "default". */
  const char* name;
  const char* queue; /* A LocalQueue of that namespace. */
  const allot_pod_set* pod_sets;
  size_t pod_set_count;
  int32_t priority;
  int32_t time_limit; /* In seconds, over all its admissions. 0: none. */
  int64_t created;    /* Its place in the queue. 0: the time of the call. */
  const char* uid;    /* Optional: the last tie-break between victims, smaller first. */
} allot_job;

/* ---- What happens to them ---- */

enum allot_news_kind {
  ALLOT_SUCCEEDED = 0,
  ALLOT_FAILED = 1,
  ALLOT_DELETED = 2,   /* Forget it. Until then the status of a finished workload is kept. */
  ALLOT_PODS_GONE = 3, /* After an eviction: it gives up its quota, and queues again. */
  ALLOT_PODS_READY = 4,
  ALLOT_PODS_NOT_READY = 5,
  ALLOT_ACTIVATED = 6,
  ALLOT_DEACTIVATED = 7,
  ALLOT_PRIORITY_CHANGED = 8, /* To `number`. */
  ALLOT_CHECK_READY = 9,      /* The admission check `name` answers. */
  ALLOT_CHECK_RETRY = 10,     /* After `number` seconds. */
  ALLOT_CHECK_REJECTED = 11,
  ALLOT_RESERVATION_FAILED = 12, /* The decision could not be stored, and is taken back. */
  ALLOT_EVICTION_FAILED = 13
};

typedef struct allot_news {
  size_t size;
  int32_t kind;
  int32_t number;
  const char* workload;
  const char* name;
} allot_news;

/* ---- Events ---- */

enum allot_event_type {
  ALLOT_EVENT_RESERVED = 0, /* It got quota. */
  ALLOT_EVENT_ADMITTED = 1, /* Its pods may run. */
  ALLOT_EVENT_WAITS = 2,    /* It had its turn, and got no quota. */
  ALLOT_EVENT_EVICTED = 3,  /* Stop its pods, and then report ALLOT_PODS_GONE. */
  ALLOT_EVENT_RELEASED = 4,
  ALLOT_EVENT_DEACTIVATED = 5,
  ALLOT_EVENT_REPLACED = 6,
  ALLOT_EVENT_DEMOTED = 7,
  ALLOT_EVENT_UPDATED = 8, /* Something else in its status has changed. */
  ALLOT_EVENT_PLACED = 9   /* Its pods have got other machines: see its status. */
};

/* The quota that one pod set got of one resource. For a pod set that needs none, `resource` and `flavor` are "". */
typedef struct allot_charge {
  const char* pod_set;
  int32_t count; /* Of pods. */
  const char* resource;
  const char* flavor;
  int64_t amount; /* For all of them. */
} allot_charge;

/* A string that does not apply is "". */
typedef struct allot_event {
  size_t size;
  int32_t type;
  int64_t at;
  const char* workload;
  const char* reason;        /* Kueue's word for why it waits, is evicted or is deactivated. */
  const char* preemption;    /* With the reason "Preempted": by which rule. */
  const char* by;            /* The preemptor, or the slice that replaces it. */
  const char* cluster_queue; /* Where it is reserved. */
  const allot_charge* charges;
  size_t charge_count;
  int64_t past_seconds; /* When it is released: its execution time so far. */
} allot_event;

enum allot_run_mode {
  ALLOT_ADVANCE = 0, /* Only move the clock, and fire the timers. */
  ALLOT_CYCLE = 1,   /* Then give the first workload of each queue a turn. */
  ALLOT_SETTLE = 2   /* Then run cycles to the end, as if pods started and stopped at once: for what-ifs. */
};

enum allot_rest {
  ALLOT_SETTLED = 0,  /* No workload is due a turn. */
  ALLOT_LOOPS = 1,    /* ALLOT_SETTLE found workloads that would preempt each other for ever. */
  ALLOT_UNDECIDED = 2 /* Another cycle would give someone a turn. A blocked StrictFIFO head always has one. */
};

typedef struct allot_outcome {
  size_t size;
  const allot_event* const* events; /* All since the last run, in order. */
  size_t event_count;
  int32_t rest;
} allot_outcome;

/* ---- Functions ---- */

/* ALLOT_ABI_VERSION of the library that is loaded. */
ALLOT_API uint32_t allot_abi_version(void);

/* Frees an error or a text that this library has returned. Null is allowed. */
ALLOT_API void allot_free(void* error_or_text);

/* `options` is JSON, or null. */
ALLOT_API allot_error* allot_create(const char* options, allot_cluster** cluster);
/* A what-if: the copy goes on exactly as the original would. */
ALLOT_API allot_error* allot_clone(const allot_cluster* cluster, allot_cluster** copy);
/* Null is allowed. */
ALLOT_API void allot_destroy(allot_cluster* cluster);

/* Creates or replaces Kubernetes objects, jobs included: JSON or YAML, lists and watch events. */
ALLOT_API allot_error* allot_apply(allot_cluster* cluster, const char* objects, size_t length, int64_t now);
/* Deletes them. */
ALLOT_API allot_error* allot_erase(allot_cluster* cluster, const char* objects, size_t length, int64_t now);
ALLOT_API allot_error* allot_submit(allot_cluster* cluster, const allot_job* job, int64_t now);
ALLOT_API allot_error* allot_report(allot_cluster* cluster, const allot_news* news, int64_t now);

/* The outcome belongs to the cluster, and lasts until it is run again or destroyed. */
ALLOT_API allot_error* allot_run(allot_cluster* cluster, int32_t mode, int64_t now, const allot_outcome** outcome);
/* When to run even if nothing else happens, or ALLOT_NEVER. */
ALLOT_API allot_error* allot_next_timer(const allot_cluster* cluster, int64_t* when);

/* Questions change nothing. Each answer is JSON that the caller frees. */
ALLOT_API allot_error* allot_status(const allot_cluster* cluster, const char* workload, char** answer);
ALLOT_API allot_error* allot_explain(const allot_cluster* cluster, const char* workload, char** answer);
/* For a job that is not submitted: what its turn would give now, and when it would first fit without an eviction. */
ALLOT_API allot_error* allot_decide(const allot_cluster* cluster, const allot_job* job, char** answer);
ALLOT_API allot_error* allot_earliest_start(const allot_cluster* cluster, const allot_job* job, char** answer);

/* All that a restart needs, as text that the caller frees and that later releases load. Run the cluster first: events
 * that have not been fetched are not in it. Store it byte for byte, as it ends with a checksum. */
ALLOT_API allot_error* allot_save(const allot_cluster* cluster, char** saved);
ALLOT_API allot_error* allot_load(const char* saved, size_t length, allot_cluster** cluster);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif
