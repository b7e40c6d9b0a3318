// A long listing spends most of its time waiting for memory, since each job is a few small objects that point to one
// another. So a loop over jobs asks early for those that it will come to, one pointer deeper at each stage.
#pragma once

#include <cstddef>

#include "model/job.h"

namespace sluice {

inline constexpr std::size_t kPrefetchDistance = 12;

// The job itself, with the count of references that lies just before it.
inline void prefetch(const Job& job) {
  constexpr std::size_t kCacheLine = 64;
  const char* const first = reinterpret_cast<const char*>(&job) - 8;
  for (std::size_t offset = 0; offset < sizeof(Job) + kCacheLine; offset += kCacheLine)
    __builtin_prefetch(first + offset);
}

// `job_at(distance)` gives the job that the loop will reach after that many steps, or null.
template <class JobAt>
void prefetch_ahead(JobAt job_at) {
  if (const Job* job = job_at(kPrefetchDistance)) prefetch(*job);
  if (const Job* job = job_at(kPrefetchDistance * 2 / 3)) {
    __builtin_prefetch(&job->record.terms());
    __builtin_prefetch(reinterpret_cast<const char*>(&job->record.terms()) + sizeof(pb::Terms) - 1);
    __builtin_prefetch(job->request.get());
  }
  if (const Job* job = job_at(kPrefetchDistance / 3)) __builtin_prefetch(&job->name());
}

}  // namespace sluice
