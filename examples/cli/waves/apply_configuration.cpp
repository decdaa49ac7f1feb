// A wave's flavors, queues, classes and the like, into the catalog and into one batch for the scheduler.
#include <absl/strings/str_format.h>

#include "allot/kube/convert.hpp"
#include "allot/kube/validate/queues.hpp"

#include "waves/wave_runner.hpp"

namespace allot::cli {
namespace {

class Batch {
 public:
  Batch(kube::Catalog& catalog, Diagnostics& diagnostics) : catalog_(catalog), diagnostics_(diagnostics) {}

  void add(const InputObject& item) {
    item_ = &item;
    std::visit(
        [this]<class T>(T&& object) {
          if constexpr (requires { catalog_.apply(object); } || std::same_as<T, kube::Cohort>) {
            item_->deleted ? remove(object) : put(object);
          }
        },
        item.object());
  }

  [[nodiscard]] const CohortTree<kube::Domain>& tree() const { return tree_; }

  /// An error's path starts with the list and the position of the object at fault, or its message with a cohort's
  /// name. One about the size of the whole tree goes to the last node.
  void report(const Error& error) const {
    auto found = items_.find(error.path.substr(0, error.path.find(']') + 1));
    if (found == items_.end()) found = items_.find(error.message.substr(0, error.message.find(' ')));
    const InputObject& item = found != items_.end() ? *found->second : *(last_node_ != nullptr ? last_node_ : item_);
    const char* const kind = error.code == ErrorCode::kLimit ? code::kLimit : code::kInvalidValue;
    diagnostics_.add(item.source.diagnose(Severity::kError, kind, "spec", error.path + ": " + error.message));
  }

 private:
  template <class T>
  [[nodiscard]] const T* earlier(const T& object) const {
    if constexpr (std::same_as<T, kube::LocalQueue>) {
      return catalog_.find<T>(object.metadata.ns, object.metadata.name);
    } else {
      return catalog_.find<T>(object.metadata.name);
    }
  }

  template <class T>
  bool may_replace(const T& object) {
    if constexpr (requires { kube::validate_update(object, object); }) {
      const T* const before = earlier(object);
      if (before == nullptr) return true;
      const std::vector<Error> errors = kube::validate_update(*before, object);
      for (const Error& error : errors) {
        diagnostics_.add(item_->source.diagnose(Severity::kError, code::kImmutable, error.path, error.message));
      }
      return errors.empty();
    }
    return true;
  }

  // Only its controller writes a check's status, so a manifest has none: that controller is taken to be running.
  void assume_status(kube::AdmissionCheck& check) const {
    if (!check.conditions.empty()) return;
    const kube::AdmissionCheck* const before = earlier(check);
    check.conditions = before != nullptr
                           ? before->conditions
                           : std::vector<kube::Condition>{{.type = "Active", .status = kube::ConditionStatus::kTrue}};
  }

  template <class T>
  void put(T& object) {
    if (!may_replace(object)) return;
    if constexpr (std::same_as<T, kube::AdmissionCheck>) assume_status(object);
    if constexpr (requires { kube::to_model(object); }) {
      const auto [name, list, kind] = list_for(object);
      items_.emplace(absl::StrFormat("%s[%d]", name, list->size()), item_);
      list->push_back(kube::to_model(object));
      if (kind == ObjectKind::kCohort) items_.emplace('"' + item_->key + '"', item_);
      if (kind == ObjectKind::kCohort || kind == ObjectKind::kClusterQueue) last_node_ = item_;
    }
    if constexpr (!std::same_as<T, kube::Cohort>) catalog_.apply(std::move(object));
  }

  template <class T>
  void remove(const T& object) {
    const kube::ObjectMeta& metadata = object.metadata;
    if constexpr (requires { kube::to_model(object); }) {
      tree_.removed.push_back({list_for(object).kind, metadata.name, std::string(item_->ns())});
    }
    if constexpr (std::same_as<T, kube::LocalQueue> || std::same_as<T, kube::LimitRange>) {
      catalog_.erase<T>(metadata.ns, metadata.name);
    } else if constexpr (!std::same_as<T, kube::Cohort>) {
      catalog_.erase<T>(metadata.name);
    }
  }

  template <class Model>
  struct List {
    const char* name;
    std::vector<Model>* list;
    ObjectKind kind;
  };
  using Domain = kube::Domain;
  List<Flavor<Domain>> list_for(const kube::ResourceFlavor&) {
    return {"flavors", &tree_.flavors, ObjectKind::kFlavor};
  }
  List<Cohort> list_for(const kube::Cohort&) { return {"cohorts", &tree_.cohorts, ObjectKind::kCohort}; }
  List<ClusterQueue<Domain>> list_for(const kube::ClusterQueue&) {
    return {"queues", &tree_.queues, ObjectKind::kClusterQueue};
  }
  List<AdmissionCheck> list_for(const kube::AdmissionCheck&) {
    return {"checks", &tree_.checks, ObjectKind::kAdmissionCheck};
  }
  List<LocalQueue> list_for(const kube::LocalQueue&) {
    return {"local_queues", &tree_.local_queues, ObjectKind::kLocalQueue};
  }
  List<Namespace> list_for(const kube::Namespace&) { return {"namespaces", &tree_.namespaces, ObjectKind::kNamespace}; }
  List<PriorityClass> list_for(const kube::WorkloadPriorityClass&) {
    return {"priority_classes", &tree_.priority_classes, ObjectKind::kPriorityClass};
  }

  kube::Catalog& catalog_;
  Diagnostics& diagnostics_;
  CohortTree<kube::Domain> tree_;
  absl::flat_hash_map<std::string, const InputObject*> items_;  // By the paths and names that errors give.
  const InputObject* item_ = nullptr;
  const InputObject* last_node_ = nullptr;
};

}  // namespace

void WaveRunner::apply_configuration(const Wave& wave) {
  if (wave.items.empty() || wave.items.front().kind >= Kind::kWorkload) return;
  Batch batch(catalog_, *diagnostics_);
  for (const InputObject& next : wave.items) {
    if (next.kind < Kind::kWorkload) batch.add(next);
  }
  if (const Result<> result = scheduler_.apply(batch.tree(), waves_->now()); !result) batch.report(result.error());
}

}  // namespace allot::cli
