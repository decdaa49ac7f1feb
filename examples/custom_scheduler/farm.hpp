// A render farm's own types, and what allot needs to know of them.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <utility>

#include "allot/model/workload.hpp"

namespace farm {

struct Shot {
  std::string show{};
  int number = 0;

  auto operator<=>(const Shot&) const = default;
  template <class H>
  friend H AbslHashValue(H state, const Shot& shot) {
    return H::combine(std::move(state), shot.show, shot.number);
  }
};

struct Render {
  Shot shot{};
  std::int32_t workers = 1;
  int gpus_per_worker = 1;
  int scene_gb = 0;
  int percent_done = 0;
};

struct Domain {
  using Key = Shot;
  using Constraints = int;  // the size of the scene
  using Traits = int;       // the memory of a card

  static allot::Eligibility judge(int scene_gb, int card_gb) {
    return scene_gb <= card_gb ? allot::Eligibility::kEligible : allot::Eligibility::kIneligible;
  }
};
static_assert(allot::Domain<Domain>);

}  // namespace farm

template <>
struct allot::WorkloadTraits<farm::Render> {
  static Workload<farm::Domain> to_workload(const farm::Render& render) {
    return {
        .key = render.shot,
        .queue = render.shot.show,
        .pod_sets = {
            {.count = render.workers, .requests = {{"gpu", render.gpus_per_worker}}, .constraints = render.scene_gb}}};
  }
};
static_assert(allot::WorkloadAdapter<farm::Render, farm::Domain>);
