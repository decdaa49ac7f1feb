#include "engine.hpp"

template class allot::Scheduler<allot::kube::Domain>;
