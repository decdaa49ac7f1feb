// This file must not compile. Each line that is marked has to draw a short error there, with the words of its mark.
#include "allot/allot.hpp"
#include "allot/kube/jobs/defaults.hpp"

struct NoJudge {
  using Key = int;
  using Constraints = int;
  using Traits = int;
};

struct Ticket {};
template <>
struct allot::WorkloadTraits<Ticket> {};

struct Deaf {};

struct Misspelled {
  bool can_evict(const allot::Running<>& candidate);
};

struct WrongVeto {
  bool may_evict(int key);
  void on_attempt(const allot::AttemptTrace& trace);
};

struct Silent {};

struct Unstoppable {
  bool operator==(const Unstoppable&) const = default;
};
template <>
struct allot::kube::JobTraits<Unstoppable> {
  static constexpr std::string_view kApiVersion = "example.com/v1";
  static constexpr std::string_view kKind = "Unstoppable";
  static ObjectMeta& metadata(Unstoppable& job);
  static const ObjectMeta& metadata(const Unstoppable& job);
  static std::vector<PodSet> pod_sets(const Unstoppable& job);
  static PodTemplate& pod_template(Unstoppable& job, std::size_t index);
  static bool suspended(const Unstoppable& job);
  static Progress progress(const Unstoppable& job);
};

using BadState = allot::State<NoJudge>;  // error: Domain judge

void use(allot::Scheduler<>& scheduler, const allot::Request<>& request, allot::Scratch& scratch, Unstoppable& job,
         const allot::kube::Catalog& catalog, allot::Time now) {
  (void)scheduler.submit(Ticket{}, now);                                   // error: WorkloadAdapter to_workload
  scheduler.cycle(now, Deaf{});                                            // error: Observer Deaf
  (void)allot::decide(scheduler.state(), request, scratch, Misspelled{});  // error: Hooks Misspelled
  (void)allot::decide(scheduler.state(), request, scratch, WrongVeto{});   // error: Hooks WrongVeto
  (void)allot::nominate_clusters(Silent{}, {}, {}, now);                   // error: Dispatcher nominate
  allot::kube::set_defaults(job, catalog);                                 // error: JobAdapter set_suspended
}
