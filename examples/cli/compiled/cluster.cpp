#include "compiled/cluster.hpp"

template class allot::kube::BasicPackedObject<>;
template class allot::kube::BasicCluster<>;
