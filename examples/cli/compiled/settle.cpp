#include "compiled/settle.hpp"

namespace allot::cli {

KubeSettlement settle_kube(kube::Cluster& cluster, const SettleOptions& options, const KubeObserver& observer,
                           Recorder<kube::Domain>* hooks) {
  return hooks == nullptr ? cluster.settle(options, observer) : cluster.settle(options, observer, *hooks);
}

}  // namespace allot::cli
