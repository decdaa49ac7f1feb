// The farm does its own placement, and leaves only quota to allot.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "farm.hpp"

namespace farm {

struct Machine {
  std::string name{};
  std::string flavor{};
  int free_gpus = 0;
  std::vector<std::pair<Shot, int>> workers{};  ///< Each with its GPUs.
};

inline void vacate(std::vector<Machine>& machines, const Shot& shot) {
  for (Machine& machine : machines) {
    for (const auto& [owner, gpus] : machine.workers) machine.free_gpus += owner == shot ? gpus : 0;
    std::erase_if(machine.workers, [&](const auto& worker) { return worker.first == shot; });
  }
}

/// First fit, for all workers or none. Returns the names of their machines.
inline std::optional<std::string> place(std::vector<Machine>& machines, const Render& render, std::string_view flavor) {
  std::string names;
  for (int worker = 0; worker < render.workers; ++worker) {
    const auto machine = std::ranges::find_if(machines, [&](const Machine& candidate) {
      return candidate.flavor == flavor && candidate.free_gpus >= render.gpus_per_worker;
    });
    if (machine == machines.end()) {
      vacate(machines, render.shot);
      return std::nullopt;
    }
    machine->free_gpus -= render.gpus_per_worker;
    machine->workers.emplace_back(render.shot, render.gpus_per_worker);
    names += (names.empty() ? "" : ", ") + machine->name;
  }
  return names;
}

}  // namespace farm
