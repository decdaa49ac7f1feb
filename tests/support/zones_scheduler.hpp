// The scheduler of the tests' own domain, compiled once.
#pragma once

#include "allot/engine/scheduler.hpp"

#include "support/zones.hpp"

extern template class allot::Scheduler<allot::test::Zones>;
