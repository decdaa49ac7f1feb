#include "outcome.hpp"

#include <algorithm>
#include <cstdint>

namespace allot::c {

static_assert(ALLOT_EVENT_EVICTED == static_cast<int>(EventType::kEvicted) &&
              ALLOT_EVENT_PLACED == static_cast<int>(EventType::kPlaced));

void OutcomeBuffer::clear() {
  events_.clear();
  charges_.clear();
  if (blocks_.empty()) return;
  blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  blocks_.back().clear();
}

const char* OutcomeBuffer::keep(std::string_view text) {
  if (text.empty()) return "";
  if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() <= text.size()) {
    const std::size_t last = blocks_.empty() ? 512 : blocks_.back().capacity();
    blocks_.emplace_back().reserve(std::max(2 * last, text.size() + 1));
  }
  std::vector<char>& block = blocks_.back();
  const char* const start = block.data() + block.size();
  block.insert(block.end(), text.begin(), text.end());
  block.push_back('\0');
  return start;
}

void OutcomeBuffer::add(const cli::KubeEvent& event) {
  allot_event plain{.size = sizeof plain,
                    .type = static_cast<std::int32_t>(event.type()),
                    .at = event.at().time_since_epoch().count(),
                    .workload = keep(event.workload()),
                    .reason = "",
                    .preemption = "",
                    .by = event.by() != nullptr ? keep(*event.by()) : "",
                    .cluster_queue = "",
                    .charges = nullptr,
                    .charge_count = 0,
                    .past_seconds = event.past_runtime().value_or(Seconds{}).count()};
  if (const auto eviction = event.eviction()) {
    plain.reason = keep(to_string(*eviction));
    if (eviction->preemption) plain.preemption = keep(to_string(*eviction->preemption));
  } else if (const auto reason = event.wait_reason()) {
    plain.reason = keep(to_string(*reason));
  } else if (const auto cause = event.cause()) {
    plain.reason = keep(to_string(*cause));
  }
  if (const auto admission = event.admission()) {
    const std::size_t before = charges_.size();
    plain.cluster_queue = keep(admission->queue);
    for (const PodSetAssignment& pods : admission->pod_sets) {
      const char* const name = keep(pods.name);
      if (pods.charges.empty()) charges_.push_back({name, pods.count, "", "", 0});
      for (const Charge& charge : pods.charges) {
        charges_.push_back({name, pods.count, keep(charge.resource), keep(charge.flavor), charge.amount});
      }
    }
    plain.charge_count = charges_.size() - before;
  }
  events_.push_back(plain);
}

const allot_outcome* OutcomeBuffer::finish(allot_rest rest) {
  pointers_.clear();
  const allot_charge* next = charges_.data();
  for (allot_event& event : events_) {
    event.charges = next;
    next += event.charge_count;
    pointers_.push_back(&event);
  }
  outcome_ = {.size = sizeof outcome_, .events = pointers_.data(), .event_count = pointers_.size(), .rest = rest};
  return &outcome_;
}

}  // namespace allot::c
