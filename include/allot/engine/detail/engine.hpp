// The state machine behind `Scheduler`. Its members are defined by topic in the files named below.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "allot/engine/detail/forms.hpp"
#include "allot/engine/detail/pending.hpp"
#include "allot/engine/detail/routes.hpp"
#include "allot/engine/detail/turns.hpp"
#include "allot/engine/event.hpp"
#include "allot/policy/deadline.hpp"
#include "allot/policy/decide.hpp"

namespace allot::detail {

/// What the reaction to a change needs to know of the workload before it.
struct Before {
  Id queue = kNone;  ///< Of its reservation, if it had one.
  bool holding = false;
};

/// What kind of change it was.
struct Effect {
  bool unparks = false;      ///< docs/rules/cycle.md 1.1.
  bool frees_quota = false;  ///< Those rows of docs/rules/cycle.md 7 that the states before and after do not show.
};

template <Domain D>
class Engine {
 public:
  using Key = typename D::Key;

  explicit Engine(const Options& settings) : state_(settings) {}
  Engine(const Engine&) = default;
  Engine(Engine&&) noexcept = default;
  Engine& operator=(const Engine& other) { return *this = Engine(other); }
  Engine& operator=(Engine&&) noexcept = default;
  ~Engine() = default;

  [[nodiscard]] const State<D>& state() const { return state_; }
  [[nodiscard, gnu::always_inline]] const Books<D>& books() const { return Access::inner(state_); }
  [[nodiscard, gnu::always_inline]] const Options& options() const { return books().options; }
  [[nodiscard]] Time now() const { return now_; }

  /// Hands over the events so far.
  template <class Visitor>
  void deliver(Visitor& visit) {
    if (!backlog_.empty()) [[unlikely]] {
      for (const Event<D>& event : backlog_) visit(event);
      backlog_.clear();
    }
    for (const Note& each : notes_) visit(Access::make<Event<D>>(each, this));
    notes_.clear();
  }

  // configure.hpp
  Result<> apply(const CohortTree<D>& batch);
  void set_options(const Options& settings);
  [[nodiscard]] CohortTree<D> configuration() const;

  // changes.hpp
  Result<> submit(const Workload<D>& workload, const Status* status);
  Result<> update(Id slot, const Workload<D>& workload);
  void erase(Id slot);
  void finish(Id slot, FinishReason reason);
  Result<> release(Id slot);
  void set_active(Id slot, bool active);
  void deactivate(Id slot, DeactivationCause cause);
  void set_priority(Id slot, std::int32_t priority);
  Result<> resize(Id slot, std::span<const PodSetCount> counts);
  Result<> set_reclaimable(Id slot, std::span<const PodSetCount> counts);
  Result<> set_check(Id slot, std::string_view name, CheckState state, std::optional<Seconds> requeue_after);
  void set_cluster(Id slot, std::string_view name);
  void set_pods_ready(Id slot, bool ready);
  Result<> reservation_failed(Id slot);
  Result<> eviction_failed(Id slot);

  // lifecycle.hpp
  void advance(Time time) {
    if (time <= now_) return;
    if (!timers_.empty()) fire_timers(time);
    now_ = time;
  }
  void settle() {
    const bool has_work = !awake_.empty() || !retries_.empty() || !vacated_.empty() || !pending_.freed_shapes.empty();
    if (has_work && together_ == 0) come_to_rest();
  }
  /// Between these two, `settle` waits.
  void begin_together() { ++together_; }
  void end_together() { --together_; }
  [[nodiscard]] std::optional<Time> next_timer() const {
    return timers_.empty() ? std::nullopt : extras_[timers_.top()].due;
  }

  // cycle.hpp
  [[nodiscard]] bool has_heads() const { return deferred_.empty() ? pending_.has_heads() : unready_ == 0; }
  /// Everything but `settle`. Returns the number of heads.
  std::size_t cycle(NoHooks hooks);
  template <class H>
    requires(!std::same_as<std::remove_cv_t<H>, NoHooks>)
  std::size_t cycle(H& hooks) {
    return run_cycle(hooks);
  }

  // inspect.hpp
  [[nodiscard]] Status status(Id slot) const;
  [[nodiscard]] Workload<D> workload(Id slot) const;
  [[nodiscard]] std::vector<Id> slots() const;
  [[nodiscard]] std::vector<Id> waiting_in(Id queue) const;
  [[nodiscard]] bool parked(Id slot) const { return pending_.filed(slot) && !pending_.ready(slot); }
  [[nodiscard]] Admission admission(Id slot) const { return books().admission(holder_id(slot), form(slot).pod_sets); }
  [[nodiscard]] const std::string& cluster_queue(Id slot) const {
    return reserved(slot) ? layout().name_of(holder(slot).queue) : route(slot).cluster_queue;
  }
  [[nodiscard]] std::string_view cluster(Id slot) const {
    return extras(slot) ? std::string_view(extras(slot)->cluster) : "";
  }

 private:
  template <Domain>
  friend class Settler;

  Books<D>& edit_books() { return Access::inner(state_); }
  [[nodiscard, gnu::always_inline]] const Ledger& ledger() const { return books().ledger; }
  [[nodiscard, gnu::always_inline]] const Layout& layout() const { return books().layout(); }
  [[nodiscard, gnu::always_inline]] const Improvements& improvements() const { return options().improvements; }
  [[nodiscard, gnu::always_inline]] const Form<D>& form(Id slot) const { return forms_[records_[slot].form]; }
  [[nodiscard, gnu::always_inline]] const Route& route(Id slot) const { return routes_[records_[slot].route]; }
  [[nodiscard, gnu::always_inline]] Id holder_id(Id slot) const { return books().holder_of(slot); }
  [[nodiscard, gnu::always_inline]] const Holder& holder(Id slot) const { return ledger().holder(holder_id(slot)); }
  [[nodiscard, gnu::always_inline]] bool reserved(Id slot) const { return holder_id(slot) != kNone; }
  [[nodiscard, gnu::always_inline]] bool admitted(Id slot) const { return reserved(slot) && holder(slot).admitted; }
  [[nodiscard]] const ClusterQueue<D>& spec(Id queue) const { return books().catalog->queues[queue]; }

  /// The queue that its running LocalQueue leads to, which need not be the one that it holds quota in.
  [[nodiscard, gnu::always_inline]] Id queue_of(Id slot) const { return route(slot).queue; }

  [[nodiscard, gnu::always_inline]] const Extras<Key>* extras(Id slot) const {
    return records_[slot].extras == kNone ? nullptr : &extras_[records_[slot].extras];
  }
  Extras<Key>& edit_extras(Id slot) {
    Id& id = records_[slot].extras;
    if (id == kNone) extras_[id = extras_.acquire()].reset(slot);
    return extras_[id];
  }
  [[nodiscard, gnu::always_inline]] std::span<const CheckStatus> checks(Id slot) const {
    return extras(slot) ? std::span<const CheckStatus>(extras(slot)->checks) : std::span<const CheckStatus>();
  }
  [[nodiscard, gnu::always_inline]] std::optional<Time> backoff_end(Id slot) const {
    return extras(slot) && extras(slot)->backoff ? extras(slot)->backoff->until : std::nullopt;
  }
  [[nodiscard]] bool backing_off(Id slot) const { return backoff_end(slot) > now_; }
  [[nodiscard, gnu::always_inline]] bool held_back(Id slot) const {
    const Record& record = records_[slot];
    return record.hold || (record.extras != kNone && backing_off(slot));
  }
  [[nodiscard, gnu::always_inline]] static bool eligible(const Record& record, Id held) {
    return record.active && !record.finished && !record.gated && held == kNone;
  }

  [[gnu::always_inline]] Note& note(EventType type, Id slot) {
    Note& added = notes_.emplace_back();
    added.type = type;
    added.slot = slot;
    added.at = now_;
    return added;
  }

  void wake(Id slot) {
    if (records_[slot].awake) return;
    records_[slot].awake = true;
    awake_.push_back(slot);
  }

  template <class Visitor>
  void for_each_on_route(Id id, const Visitor& visit) const {
    for (Id slot = routes_[id].first; slot != kNone; slot = records_[slot].next_on_route) visit(slot);
  }

  // queueing.hpp
  [[nodiscard]] Before before(Id slot) const;
  void react(Id slot, Before was, Effect effect = {});
  void sync_holder(Id slot);
  void sync_holder(Record& record, Id id);
  void vacated(Id queue);
  void changed_in(Id queue);
  void offer(Id slot, bool changed);
  [[nodiscard]] Id bucket_for(Id slot);
  [[nodiscard]] bool stands_alone(Id slot) const;
  void file(Id slot, Id bucket, bool ready);
  void leave(Id slot);
  void forget_scans(Id slot);
  [[nodiscard]] Time queued_at(const Record& record) const;
  void request_retry(Id node);
  void deliver_retries();
  void end_calm(Id slot);

  // lifecycle.hpp
  void come_to_rest();
  [[nodiscard]] bool beyond_the_rules(const Record& record, Id held) const;
  void run_rules(Id slot);
  [[nodiscard]] std::optional<Effect> first_rule(Id slot);
  [[nodiscard]] bool delay_for_retry(Id slot);
  [[nodiscard]] std::optional<Effect> requeue_rules(Id slot);
  [[nodiscard]] std::optional<Effect> deactivation_rules(Id slot);
  [[nodiscard]] std::optional<Effect> reservation_rules(Id slot);
  [[nodiscard]] bool obey_stop_policy(Id slot, bool stopped, StopPolicy policy, EvictionReason reason);
  [[nodiscard]] bool check_applies(Id slot, const CheckRule& rule, Id queue) const;
  [[nodiscard]] bool lists_all_checks(Id slot, Id queue) const;
  [[nodiscard]] bool sync_checks(Id slot, Id queue);
  bool admit_if_ready(Id slot);
  void evict(Id slot, Note details);
  void reset_checks(Id slot);
  void drop_reservation(Id slot);
  void time_out(Id slot);
  void pass_deadline(Id slot);

  // timers.hpp
  struct TimerOrder;
  void fire_timers(Time time);
  void set_timer(Id slot, std::optional<Time> due);
  [[nodiscard]] std::optional<Time> pods_deadline(Id slot) const;
  [[nodiscard]] std::optional<Time> execution_deadline(Id slot) const;
  [[nodiscard]] std::optional<Time> shelter_end(Id slot);

  // heads.hpp
  Id gather_heads(Id seat);
  void prefetch_turns(std::size_t next) const;
  [[nodiscard]] bool turn_away(Id slot, Id queue);
  void add_heads_of_free_flavors(Caller head);
  const Ask& ask_of(const Caller& caller);
  void introduce(const Caller& caller, Applicant& applicant);
  [[nodiscard]] std::span<const ScanStart> fresh_starts(Id slot, Id queue) const;

  // cycle.hpp
  template <class H>
  std::size_t run_cycle(H& hooks);
  template <class H>
  void report_turns(H& hooks);
  void carry_out();
  void put_back(const Head& head, std::span<const ScanStart> starts, bool retried);
  void park_alone(Id slot);
  void remember_scans(Id slot, const Line& line, std::span<const ScanStart> starts);
  void preempt(Id slot, Id victim, PreemptionReason reason);
  void reserve(Id slot, Id old_slice);

  // pause.hpp
  [[nodiscard]] std::size_t turns_before_pause() const;
  void defer(std::span<const Id> turns);
  std::size_t resume();
  void reserve_deferred(const DeferredTurn<D>& turn);

  // configure.hpp
  struct Upheaval;
  Result<> check_local_queues(const CohortTree<D>& batch) const;
  void apply_namespaces(const CohortTree<D>& batch);
  void apply_local_queues(const CohortTree<D>& batch);
  void apply_priority_classes(const CohortTree<D>& batch);
  void reconfigure(typename Books<D>::Revision revision);
  void compare_cohorts(Upheaval& change) const;
  void compare_queue(Upheaval& change, Id queue) const;
  void carry_lines_over(const Upheaval& change);
  [[nodiscard]] bool serves(Id queue, std::string_view ns) const;
  void link(Id route_id);
  void refile_route(Id route_id);
  void remove_vacated_queues();

  // changes.hpp
  [[nodiscard]] Id route_for(const Workload<D>& workload);
  Result<Id> form_for(const Workload<D>& workload, const Status& status);
  void take_terms(Id slot, const Workload<D>& workload);
  void take_status(Id slot, const Status& status);
  Result<> change_form(Id slot, const std::vector<PodSet<D>>& pod_sets);
  void charge_needed_pods(Id slot);
  [[nodiscard]] std::int32_t capped_priority(Id slot, std::int32_t priority) const;

  // inspect.hpp
  [[nodiscard]] WaitReason why_waiting(Id slot) const;

  State<D> state_;
  Time now_ = Time::min();
  std::uint64_t cycles_ = 0;
  std::uint64_t revision_ = 1;            // of the configuration
  Time reservation_floor_ = Time::min();  // `Settler` raises it to keep reservations in order

  Column<Record> records_;
  Slab<Extras<Key>> extras_;
  Slab<Memory> memories_;
  Forms<D> forms_;
  Routes<> routes_;
  Pending<> pending_;
  std::vector<Id> line_of_;  // by queue
  Shelf<Namespace> namespaces_;
  Shelf<PriorityClass> priority_classes_;
  Names class_names_;

  SmallVector<Id, 8> awake_;
  PairingHeap timers_;
  SmallVector<Id, 8> retries_;
  std::vector<std::uint8_t> retry_requested_;  // by root
  std::vector<std::uint64_t> calm_since_;      // by root: the last disturbance of the tree from outside
  std::uint64_t disturbances_ = 0;
  std::vector<ObjectName> vacated_;
  int together_ = 0;
  std::size_t unready_ = 0;
  std::size_t in_transit_ = 0;
  std::vector<DeferredTurn<D>> deferred_;  // the next one last

  SmallVector<Note, 8> notes_;
  std::vector<Event<D>> backlog_;  // events that had to outlive their workload
  CycleBuffers buffers_;
};

}  // namespace allot::detail
