#include "engine.hpp"

template class allot::State<allot::kube::Domain>;
template class allot::Scheduler<allot::kube::Domain>;
