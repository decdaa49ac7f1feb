// The exported functions: nulls are checked here, and no exception gets past.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

#include "compiled/settle.hpp"
#include "reader/text/diagnostics.hpp"
#include "reader/text/text.hpp"
#include "session.hpp"

namespace {

namespace c = allot::c;
using c::non_null;

static_assert(ALLOT_NOT_FOUND == static_cast<int>(allot::ErrorCode::kNotFound) &&
              ALLOT_LIMIT == static_cast<int>(allot::ErrorCode::kLimit));

// It is never changed or freed, so that it can be given when nothing can be allocated.
constinit allot_error out_of_memory{sizeof(allot_error), ALLOT_BROKEN, "there is not enough memory"};

allot_error* make_error(int code, std::string_view path, std::string_view message) noexcept {
  try {
    const std::string text =
        allot::cli::printable(path.empty() ? std::string(message) : std::string(path).append(": ").append(message));
    void* const memory = std::malloc(sizeof(allot_error) + text.size() + 1);
    if (memory == nullptr) return &out_of_memory;
    char* const copy = static_cast<char*>(memory) + sizeof(allot_error);
    std::memcpy(copy, text.c_str(), text.size() + 1);
    return new (memory) allot_error{sizeof(allot_error), code, copy};
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  }
}

allot_error* guarded(const auto& call) noexcept {
  try {
    call();
    return nullptr;
  } catch (const c::Refusal& refusal) {
    return make_error(static_cast<int>(refusal.error.code), refusal.error.path, refusal.error.message);
  } catch (const allot::cli::ReadError& error) {
    return make_error(ALLOT_INVALID, "", error.what());
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  } catch (const std::exception& error) {
    return make_error(ALLOT_BROKEN, "", error.what());
  }
}

allot_error* asking(const allot_cluster* cluster, const auto& call) noexcept {
  if (cluster != nullptr && cluster->broken)
    return make_error(ALLOT_BROKEN, "cluster", "broke in an earlier call; destroy it");
  return guarded([&] { call(non_null(cluster, "cluster").session); });
}

allot_error* changing(allot_cluster* cluster, std::int64_t now, const auto& call) noexcept {
  allot_error* const error =
      asking(cluster, [&](const c::Session& /*session*/) { call(cluster->session, c::to_time(now)); });
  if (error != nullptr && error->code == ALLOT_BROKEN && cluster != nullptr) cluster->broken = true;
  return error;
}

allot_error* answering(const allot_cluster* cluster, char** answer, const auto& make) noexcept {
  if (answer != nullptr) *answer = nullptr;
  return asking(cluster, [&](const c::Session& session) {
    char*& out = non_null(answer, "answer");
    const std::string text = make(session);
    out = static_cast<char*>(std::malloc(text.size() + 1));
    if (out == nullptr) throw std::bad_alloc();
    std::memcpy(out, text.c_str(), text.size() + 1);
  });
}

allot_error* creating(allot_cluster** cluster, const auto& make) noexcept {
  return guarded([&] {
    non_null(cluster, "cluster") = nullptr;
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): `guarded` catches it.
    *cluster = new allot_cluster{.session = make()};
  });
}

std::string_view bytes_of(const char* text, std::size_t length, std::string_view name) {
  return length == 0 ? "" : std::string_view(&non_null(text, name), length);
}

allot::kube::Workload workload_of(const allot_job* job) {
  allot::kube::Workload workload;
  c::to_workload(job, workload);
  return workload;
}

allot_rest run_cycles(c::Session& session, std::int32_t mode, allot::Time now, c::OutcomeBuffer& outcome) {
  const auto observer = [&outcome](const allot::cli::KubeEvent& event) { outcome.add(event); };
  allot::kube::Cluster& cluster = session.cluster;
  if (mode == ALLOT_CYCLE) {
    cluster.cycle(now, observer);
  } else {
    cluster.advance(now, observer);
  }
  if (mode != ALLOT_SETTLE) return cluster.scheduler().has_heads() ? ALLOT_UNDECIDED : ALLOT_SETTLED;
  const allot::Rest rest = allot::cli::settle_kube(cluster, session.settings.settle, observer).rest;
  if (rest == allot::Rest::kSettled) return ALLOT_SETTLED;
  return rest == allot::Rest::kLoops ? ALLOT_LOOPS : ALLOT_UNDECIDED;
}

}  // namespace

uint32_t allot_abi_version() { return ALLOT_ABI_VERSION; }

void allot_free(void* error_or_text) {
  if (error_or_text != &out_of_memory) std::free(error_or_text);
}

allot_error* allot_create(const char* options, allot_cluster** cluster) {
  return creating(cluster, [&] { return c::open_session(options != nullptr ? options : ""); });
}

allot_error* allot_clone(const allot_cluster* cluster, allot_cluster** copy) {
  if (copy != nullptr) *copy = nullptr;
  return asking(cluster, [&](const c::Session& session) {
    allot_cluster*& out = non_null(copy, "copy");
    out = new allot_cluster{.session = session};
  });
}

void allot_destroy(allot_cluster* cluster) {
  // A table that ran out of memory while it grew cannot be taken apart, so that memory is lost.
  if (cluster != nullptr && !cluster->broken) delete cluster;
}

allot_error* allot_apply(allot_cluster* cluster, const char* objects, size_t length, int64_t now) {
  return changing(cluster, now, [&](c::Session& session, allot::Time time) {
    c::apply_objects(session, bytes_of(objects, length, "objects"), c::Applying::kApply, time);
  });
}

allot_error* allot_erase(allot_cluster* cluster, const char* objects, size_t length, int64_t now) {
  return changing(cluster, now, [&](c::Session& session, allot::Time time) {
    c::apply_objects(session, bytes_of(objects, length, "objects"), c::Applying::kErase, time);
  });
}

allot_error* allot_submit(allot_cluster* cluster, const allot_job* job, int64_t now) {
  return changing(cluster, now, [&](c::Session& session, allot::Time time) {
    c::to_workload(job, cluster->workload);
    c::must(session.cluster.submit(cluster->workload, time));
  });
}

allot_error* allot_report(allot_cluster* cluster, const allot_news* news, int64_t now) {
  return changing(cluster, now, [&](c::Session& session, allot::Time time) {
    c::take_news(session.cluster, news, time, cluster->key);
  });
}

allot_error* allot_run(allot_cluster* cluster, int32_t mode, int64_t now, const allot_outcome** outcome) {
  if (outcome != nullptr) *outcome = nullptr;
  return changing(cluster, now, [&](c::Session& session, allot::Time time) {
    const allot_outcome*& out = non_null(outcome, "outcome");
    if (mode < ALLOT_ADVANCE || mode > ALLOT_SETTLE) c::refuse("mode", "is no value of allot_run_mode");
    cluster->outcome.clear();
    out = cluster->outcome.finish(run_cycles(session, mode, time, cluster->outcome));
  });
}

allot_error* allot_next_timer(const allot_cluster* cluster, int64_t* when) {
  return asking(cluster, [&](const c::Session& session) {
    const std::optional<allot::Time> next = session.cluster.scheduler().next_timer();
    non_null(when, "when") = next ? next->time_since_epoch().count() : ALLOT_NEVER;
  });
}

allot_error* allot_status(const allot_cluster* cluster, const char* workload, char** answer) {
  return answering(cluster, answer, [&](const c::Session& session) {
    return c::status_json(session.cluster, &non_null(workload, "workload"));
  });
}

allot_error* allot_explain(const allot_cluster* cluster, const char* workload, char** answer) {
  return answering(cluster, answer, [&](const c::Session& session) {
    return c::explanation_json(session, &non_null(workload, "workload"));
  });
}

allot_error* allot_decide(const allot_cluster* cluster, const allot_job* job, char** answer) {
  return answering(cluster, answer,
                   [&](const c::Session& session) { return c::decision_json(session.cluster, workload_of(job)); });
}

allot_error* allot_earliest_start(const allot_cluster* cluster, const allot_job* job, char** answer) {
  return answering(cluster, answer,
                   [&](const c::Session& session) { return c::start_json(session.cluster, workload_of(job)); });
}

allot_error* allot_save(const allot_cluster* cluster, char** saved) {
  return answering(cluster, saved, c::save_session);
}

allot_error* allot_load(const char* saved, size_t length, allot_cluster** cluster) {
  return creating(cluster, [&] { return c::load_session(bytes_of(saved, length, "saved")); });
}
