// One run of a batch script.
#pragma once

#include <span>

#include "node/run.h"

namespace sluice {

class ScriptRun : public Run {
 public:
  // `cause_page` is memory shared with the child, in which it leaves the reason if it cannot start the script.
  ScriptRun(pb::Launch launch, const Site& site, Processes& processes, std::string script_path,
            std::span<char> cause_page)
      : Run{std::move(launch), site, processes}, script_path_{std::move(script_path)}, cause_page_{cause_page} {}

  void note(std::string_view text) override;

 private:
  Result<> begin() override;
  [[nodiscard]] bool is_active() const override { return script_ != 0; }
  void take_exit(const Processes::Exit& exit) override;
  void announce_stop(std::string_view when_and_why) override;
  void signal_leader(int signal) override;

  // In a child. They return only if they fail.
  [[nodiscard]] Result<> exec_script() const;
  [[nodiscard]] Result<> run_epilog() const;
  [[nodiscard]] Result<pb::Environment> enter(bool is_first) const;

  std::string script_path_;
  std::span<char> cause_page_;
  pid_t script_ = 0;  // Zero once it has exited.
};

}  // namespace sluice
