#include "engine.hpp"

template class allot::detail::Engine<allot::kube::Domain>;
