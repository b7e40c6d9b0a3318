#include "commands/job_list.h"

namespace sluice {

std::vector<std::string_view> split_job_list(std::string_view list) {
  std::vector<std::string_view> jobs;
  bool is_in_brackets = false;
  for (std::size_t start = 0, place = 0; place <= list.size(); ++place) {
    if (place == list.size() || (!is_in_brackets && (list[place] == ',' || list[place] == ' '))) {
      if (place > start) jobs.push_back(list.substr(start, place - start));
      start = place + 1;
    } else if (list[place] == '[' || list[place] == ']') {
      is_in_brackets = list[place] == '[';
    }
  }
  return jobs;
}

}  // namespace sluice
