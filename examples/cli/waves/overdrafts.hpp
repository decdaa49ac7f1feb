// Queues and cohorts that use more than their quota allows, as Kueue's decisions can leave them.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "engine.hpp"
#include "waves/caveat.hpp"

namespace allot::cli {

struct Overdraft {
  Amount used = 0;
  Amount allowed = 0;
};

/// By node, flavor and resource.
using Overdrafts = std::map<std::array<std::string, 3>, Overdraft>;

[[nodiscard]] Overdrafts find_overdrafts(const State<kube::Domain>& state);

/// Only those that have grown: a cut in quota is nothing that Kueue decided.
[[nodiscard]] std::optional<Caveat> describe_overdrafts(const Overdrafts& before, const Overdrafts& after,
                                                        std::size_t wave);

}  // namespace allot::cli
