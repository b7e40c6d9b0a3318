// The options inside a batch script. Every error's preface names the line and the cause.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "commands/sbatch/script.h"

namespace sluice {

struct Directive {
  std::size_t line = 0;
  ParsedWords::Use use;  // Of the job option table.
  std::size_t component = 0;
};

struct Directives {
  std::vector<Directive> options;
  std::vector<std::string> warnings;  // About lines that look as if they had an effect, and have none.
  std::size_t components = 1;         // Each `#SBATCH hetjob` begins another.
};

// The #SBATCH lines before the first command.
Result<Directives> read_directives(const Script& script);

// The #PBS lines or the #BSUB lines, whichever come first, put into sbatch's options.
Result<Directives> read_foreign_directives(const Script& script);

// Why a word is likely to be a mistyped option. Empty if it does not look like one.
std::string explain_typo(std::string_view word);

// "job.sh, line 3: TEXT"
std::string on_line(const Script& script, std::size_t line, std::string_view text);

// The error with the line, and the cause from its hint, where a reader of a log will see them too.
Failure failure_on_line(const Script& script, std::size_t line, const Error& error);

}  // namespace sluice
