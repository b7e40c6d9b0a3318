// The reasons why keys of slurm.conf do not do in Sluice what they do in Slurm.
#pragma once

#include "config/key.h"

namespace sluice::conf::gap {

using enum Finding::Kind;

inline constexpr Gap kRetired{kNoEffect, "Slurm has retired it"};
inline constexpr Gap kAccounting{kNoEffect, "accounting is built in and always on"};
inline constexpr Gap kAuthentication{kNoEffect, "the kernel tells Sluice who is calling"};
inline constexpr Gap kLaunch{kNoEffect, "Sluice starts, tracks and stops processes in one way"};
inline constexpr Gap kLogging{kNoEffect, "Sluice has one form of log, in the cluster's folder"};
inline constexpr Gap kMpi{kNoEffect, "every step is offered both PMIx and PMI"};
inline constexpr Gap kNetwork{kNoEffect, "Sluice's daemons find and watch each other by themselves"};
inline constexpr Gap kPaths{kNoEffect, "Sluice keeps its files in the cluster's folder"};
inline constexpr Gap kPlumbing{kNoEffect, "it tunes a part of Slurm that Sluice does not need"};
inline constexpr Gap kTuning{kNoEffect, "Sluice schedules at every event, and needs no tuning"};

inline constexpr Gap kBilling{kUnsupported, "usage is not weighted for billing"};
inline constexpr Gap kCompletionLog{kUnsupported, "ended jobs are recorded only for sacct"};
inline constexpr Gap kFeature{kUnsupported, "Sluice does not have this feature"};
inline constexpr Gap kGpuSharing{kUnsupported, "a GPU is given to one job at a time"};
inline constexpr Gap kLargeScripts{kUnsupported,
                                   "it can lower Sluice's limit on the size of scripts, but not raise it"};
inline constexpr Gap kPlugins{kUnsupported, "Sluice loads no plugins"};
inline constexpr Gap kPowerSaving{kUnsupported, "nodes are not powered down or up"};
inline constexpr Gap kPreemption{kUnsupported, "jobs are never preempted"};
inline constexpr Gap kPriority{kUnsupported, "jobs are taken in order of arrival, without priority factors"};
inline constexpr Gap kProfiling{kUnsupported, "energy, network and file system use are not measured"};
inline constexpr Gap kProgram{kUnsupported, "the program is not run", true};
inline constexpr Gap kReservations{kUnsupported, "there are no reservations"};
inline constexpr Gap kSharing{kUnsupported, "a CPU is given to one job at a time"};
inline constexpr Gap kTopology{kUnsupported, "jobs are placed without regard to the network"};

inline constexpr Gap kAccountLimits{kNotEnforced, "jobs run whatever the limits of their association or QOS"};
inline constexpr Gap kAdoption{kNotEnforced, "processes that reach a node by other ways, such as ssh, join no job"};
inline constexpr Gap kFrontEnds{kNotEnforced,
                                "there are no front ends, so their lists of users and groups do not apply"};
inline constexpr Gap kGuardProgram{kNotEnforced, "the program is not run, so it can neither refuse nor clean up", true};
inline constexpr Gap kIsolation{kNotEnforced, "jobs of different users may share a node, and see the same files"};
inline constexpr Gap kPrivacy{kNotEnforced, "every user can see this data"};
inline constexpr Gap kRateLimit{kNotEnforced, "users' calls are not limited in rate"};
inline constexpr Gap kRestriction{kNotEnforced, "jobs are accepted and run without this restriction"};
inline constexpr Gap kSubmitFilter{kNotEnforced, "no plugin sees, changes or refuses a job"};

inline constexpr Gap kUnknownWord{kSuspect, "the word is unknown, and has no effect"};

}  // namespace sluice::conf::gap
