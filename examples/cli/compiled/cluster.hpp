// `kube::Cluster`, which is compiled once, in cluster.cpp.
#pragma once

#include "allot/kube/cluster.hpp"

#include "engine.hpp"

extern template class allot::kube::BasicPackedObject<>;
extern template class allot::kube::BasicCluster<>;
