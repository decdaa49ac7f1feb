// The scheduler of the default domain, compiled once.
#pragma once

#include "allot/engine/scheduler.hpp"

extern template class allot::Scheduler<allot::Simple>;
