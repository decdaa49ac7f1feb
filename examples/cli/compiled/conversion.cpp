// The conversions that every workload and node passes through. They are inline, so using them in the best optimised
// unit gives the linker that copy.
#include "allot/kube/convert.hpp"
#include "allot/kube/convert_topology.hpp"

namespace allot::kube {

[[gnu::used]] constexpr void (*kConvertWorkload)(const Workload&, const Catalog&, allot::Workload<Domain>&) = to_model;
[[gnu::used]] constexpr Machine (*kConvertNode)(const Node&) = to_model;

}  // namespace allot::kube
