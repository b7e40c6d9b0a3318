// What goes into the core when it starts, and all that comes out of it. Nothing in Effects may be acted on before its
// changes are durable.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "model/job.h"
#include "model/orders.pb.h"

namespace sluice {

// Small stored things other than jobs. The numbers are part of the store's format.
enum class RecordKind : std::uint8_t {
  kCounter = 0,
  kNode = 1,
  kArray = 2,
  kAccounting = 3,
  kSpool = 4,
  kDevices = 5,
  kPartitions = 6
};
using RecordKey = std::pair<RecordKind, std::string>;

// One stored row for each run of each job: id, round of ids, and run.
using RunKey = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;
inline RunKey key_of(const Job& job) { return {job.record.id(), job.record.id_round(), job.record.restarts()}; }
using StepKey = std::pair<RunKey, std::uint32_t>;
inline constexpr std::uint32_t kLastRunNumber = UINT16_MAX;

// An empty value erases.
struct Changes {
  std::map<RunKey, JobPtr> jobs;
  std::map<StepKey, StepPtr> steps;
  std::map<RecordKey, std::optional<std::string>> records;
  std::map<std::string, std::optional<std::string>> contents;  // Scripts and environments, by digest.

  [[nodiscard]] bool empty() const { return jobs.empty() && steps.empty() && records.empty() && contents.empty(); }
};

struct NodeOrder {
  NodeId node{};
  pb::Order order;
};

struct Mail {
  std::string recipient;
  std::string subject;
  std::vector<std::string> variables;  // NAME=value.
};

// Something has happened that a caller who attends the job may be waiting for.
struct Stir {
  JobId job{};                 // For a heterogeneous job, its leader.
  std::uint64_t step_key = 0;  // Of a step that has ended.
};

// A job, or the last task of an array, has ended.
struct Ending {
  JobId job{};
  std::uint32_t exit_status = 0;
};

struct Effects {
  Changes changes;
  std::vector<NodeOrder> orders;
  std::vector<Mail> mails;
  std::vector<Ending> endings;
};

}  // namespace sluice
