// Everything but allot/kube/.
#pragma once

#include "allot/analysis/diff.hpp"
#include "allot/analysis/explain.hpp"
#include "allot/analysis/lint.hpp"
#include "allot/analysis/settle.hpp"
#include "allot/analysis/simulate.hpp"
#include "allot/engine/scheduler.hpp"
#include "allot/engine/stored_status.hpp"
#include "allot/policy/deadline.hpp"
#include "allot/policy/decide.hpp"
#include "allot/policy/nomination.hpp"
#include "allot/policy/over_quota.hpp"
#include "allot/policy/placement.hpp"
#include "allot/policy/prepared.hpp"
#include "allot/policy/quota_dispatcher.hpp"
#include "allot/quota/views.hpp"
#include "allot/version.hpp"
