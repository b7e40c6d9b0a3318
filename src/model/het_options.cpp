#include "model/het_options.h"

#include <algorithm>

#include "base/text.h"

namespace sluice {

bool carries_over(std::string_view option) {
  constexpr std::string_view kOptions =
      "account acctg-freq begin chdir cluster clusters comment deadline dependency distribution epilog error exclude "
      "export export-file get-user-env hold ignore-pbs immediate input job-name kill-on-bad-exit kill-on-invalid-dep "
      "label mem nice no-kill no-requeue open-mode output parsable priority profile prolog propagate pty qos quiet "
      "quit-on-interrupt requeue reservation signal task-epilog task-prolog test-only time time-min unbuffered verbose "
      "wait wait-all-nodes wckey wrap";
  return std::ranges::count(split(kOptions, " "), option) > 0;
}

}  // namespace sluice
