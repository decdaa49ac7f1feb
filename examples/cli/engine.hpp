// The scheduler of the Kubernetes domain. Its engine is compiled once, in engine.cpp.
#pragma once

#include "allot/engine/scheduler.hpp"
#include "allot/kube/domain.hpp"

extern template class allot::State<allot::kube::Domain>;
extern template class allot::Scheduler<allot::kube::Domain>;

namespace allot::cli {

using KubeScheduler = Scheduler<kube::Domain>;
using KubeEvent = Event<kube::Domain>;

}  // namespace allot::cli
