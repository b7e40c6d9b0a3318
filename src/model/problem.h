// An Error as a message carries it.
#pragma once

#include "base/result.h"
#include "model/calls.pb.h"

namespace sluice {

inline pb::Problem to_problem(const Error& error) {
  pb::Problem problem;
  problem.set_message(error.message);
  if (!error.hint.empty()) problem.set_hint(error.hint);
  if (!error.preface.empty()) problem.set_preface(error.preface);
  return problem;
}

inline Error to_error(const pb::Problem& problem) { return {problem.message(), problem.hint(), problem.preface()}; }

}  // namespace sluice
