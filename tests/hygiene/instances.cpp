// Every header, and every member of the public templates. `.ci/run headers` compiles it with libc++, and without
// exceptions or RTTI.
#include "allot/allot.hpp"
#include "allot/kube/kube.hpp"

template class allot::State<allot::kube::Domain>;
template class allot::Scheduler<allot::kube::Domain>;
template class allot::kube::BasicPackedObject<>;
template class allot::kube::BasicCluster<>;
