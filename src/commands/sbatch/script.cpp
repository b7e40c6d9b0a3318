#include "commands/sbatch/script.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"

namespace sluice {
namespace {

// The script is stored and run byte for byte, so what the kernel or the shell would misread is refused, not mended.
Result<> check_runnable(const Script& script) {
  const std::string_view text = script.text;
  const std::string file = script.path.empty() ? "FILE" : shell_quote(script.path);
  if (text.empty()) return fail("Batch script is empty!");
  if (trim(text).empty()) return fail("Batch script contains only whitespace!");
  if (text.starts_with("\xEF\xBB\xBF")) {
    return fail(
        "Batch script starts with a byte-order mark, which hides its #! line. To remove the mark: "
        R"(sed -i '1s/^\xEF\xBB\xBF//' {})",
        file);
  }
  using namespace std::string_view_literals;
  for (const std::string_view start : {"\xFF\xFE"sv, "\xFE\xFF"sv, "#\0"sv, "\0#"sv}) {
    if (text.starts_with(start)) return fail("Batch script is in UTF-16, which no shell reads. Save it as UTF-8.");
  }
  if (!text.starts_with("#!")) {
    return refuse("For instance: #!/bin/sh", "",
                  "This does not look like a batch script.  The first\n"
                  "line must start with #! followed by the path to an interpreter.");
  }
  if (text.contains('\0')) {
    return refuse(R"(contain a NULL character '\0'.)", "", "The Slurm controller does not allow scripts that");
  }
  if (text.contains("\r\n")) {
    return refuse(format(R"(To convert them, run dos2unix on it, or: sed -i 's/\r$//' {})", file), "",
                  "Batch script contains DOS line breaks (\\r\\n)\ninstead of expected UNIX line breaks (\\n).");
  }
  if (split_once(text, '\n').before.contains('\r')) {
    return fail(R"(Batch script has old Macintosh line breaks (\r). To convert them: sed -i 's/\r/\n/g' {})", file);
  }
  return {};
}

Result<Script> read_script(int descriptor, Script script) {
  TRY_ASSIGN(script.text, read_all(descriptor, script.origin(), kMaxScriptBytes));
  TRY(check_runnable(script));
  return script;
}

std::string find_script(const std::string& name) {
  if (name.contains('/') || ::access(name.c_str(), F_OK) == 0) return name;
  for (const std::string_view folder : split(environment_variable("PATH").value_or(""), ":")) {
    if (std::string path = path_from(folder, name); !name.empty() && ::access(path.c_str(), R_OK) == 0) return path;
  }
  return name;
}

}  // namespace

Result<Script> script_from_file(const std::string& name) {
  Script script{.path = find_script(name), .job_name = name.substr(name.rfind('/') + 1)};
  // Opening this again fails if it is a socket, or another user's pipe.
  if (name == "/dev/stdin") return read_script(STDIN_FILENO, std::move(script));

  const Result<Descriptor> file = open_file(script.path, O_RDONLY);
  if (!file) return refuse(format("Unable to open file {}", name), file.error().message);
  return read_script(file->get(), std::move(script));
}

Result<Script> script_from_input() { return read_script(STDIN_FILENO, {.job_name = "sbatch"}); }

Script script_from_command(std::string_view command) {
  return {.text = format("#!/bin/sh\n# This script was created by sbatch --wrap.\n\n{}\n", command),
          .job_name = "wrap"};
}

}  // namespace sluice
