// Reservations that take a queue or cohort past its quota, as Kueue's can.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "engine.hpp"
#include "waves/caveat.hpp"

namespace allot::cli {

/// For one wave. What is over its quota only because that was cut is nothing that Kueue decided, and is passed over.
class Overdrafts {
 public:
  void see(const KubeEvent& event, const State<kube::Domain>& state);

  [[nodiscard]] std::optional<Caveat> describe(const State<kube::Domain>& state, std::size_t wave) const;

 private:
  struct Peak {
    Amount used = 0;
    bool is_queue = false;
  };

  std::map<std::array<std::string, 3>, Peak> peaks_;  // By node, flavor and resource.
};

}  // namespace allot::cli
