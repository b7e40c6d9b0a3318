#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/job.pb.h"

namespace sluice {

// A host list as it is, unless it holds a slash: then it names a file, and the list is the names in that file.
// Those are separated by commas or white space; a remark after # and a count after * are dropped.
Result<std::string> host_list_or_file(std::string_view text);

// The same, name by name: in order, with repeats, and each as often as its count says.
Result<std::vector<std::string>> hosts_in_order(std::string_view text);

// The same for the nodes that a request requires and excludes, which are then sorted and folded, without repeats.
Result<> settle_host_lists(pb::Request& request);

}  // namespace sluice
