// `kube::Cluster::settle`. It is compiled once, in settle.cpp, with the engine that it runs.
#pragma once

#include <functional>

#include "allot/analysis/explain_recorder.hpp"

#include "compiled/cluster.hpp"

namespace allot::cli {

using KubeObserver = std::function<void(const KubeEvent&)>;
using KubeSettlement = Settlement<kube::Domain>;

KubeSettlement settle_kube(kube::Cluster& cluster, const SettleOptions& options, const KubeObserver& observer,
                           Recorder<kube::Domain>* hooks = nullptr);

}  // namespace allot::cli
