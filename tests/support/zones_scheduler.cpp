#include "support/zones_scheduler.hpp"

template class allot::Scheduler<allot::test::Zones>;
