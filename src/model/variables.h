// Changes to an environment, in the form that messages carry: entries that each end in a zero byte. NAME=value sets a
// variable, and a bare NAME removes it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/job.pb.h"

namespace sluice {

class Variables {
 public:
  void set(std::string_view name, std::string_view value) {
    text_.append(name).append(1, '=').append(value).append(1, '\0');
  }
  void set(std::string_view name, std::uint64_t value) { set(name, std::to_string(value)); }
  void remove(std::string_view name) { text_.append(name).append(1, '\0'); }
  template <class Value>
  void set_if(bool applies, std::string_view name, const Value& value) {
    applies ? set(name, value) : remove(name);
  }
  void append(std::string_view entries) { text_ += entries; }
  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

// NAME=value for each variable that is left when the changes have been made in turn.
std::vector<std::string> merge_variables(std::initializer_list<std::string_view> changes);
// The same as changes again.
std::string pack_variables(std::span<const std::string> variables);

// What a script and a task alike are told of the node that they are on.
void describe_node(Variables& variables, const pb::Share& share);

// Those by which an MPI library finds the servers of a step.
void remove_mpi_variables(Variables& variables);

// A count for each node, as SLURM_TASKS_PER_NODE has them: 3,1(x2).
std::string fold_counts(std::span<const std::uint32_t> counts);

}  // namespace sluice
