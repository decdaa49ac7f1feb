#include "support/simple_scheduler.hpp"

template class allot::Scheduler<allot::Simple>;
