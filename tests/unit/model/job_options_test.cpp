#include "model/job_options.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "base/text.h"

namespace sluice {
namespace {

Result<> apply_line(JobOptions& options, std::string_view line) {
  const std::vector<std::string_view> pieces = split(line, " ");
  const std::vector<std::string> words{pieces.begin(), pieces.end()};
  TRY_ASSIGN(const ParsedWords parsed, parse_words(specs_of(job_options()), words));
  for (const ParsedWords::Use& use : parsed.uses) TRY(job_options()[use.option].apply(options, use.value));
  return {};
}

Result<JobOptions> read(std::string_view command_line, std::string_view directives = "") {
  JobOptions options{.source = OptionSource::kScript};
  TRY(apply_line(options, directives));
  options.source = OptionSource::kCommandLine;
  TRY(apply_line(options, command_line));
  TRY(settle_job_options(options));
  return options;
}

pb::Request request(std::string_view line, std::string_view directives = "") {
  return read(line, directives).value().spec.request();
}

std::string refusal(std::string_view line) {
  const Result<JobOptions> options = read(line);
  return options ? "accepted" : options.error().message;
}

TEST(JobOptions, NoSpellingHasTwoMeanings) {
  std::set<std::string> spellings;
  for (const JobOption& option : job_options()) {
    std::vector<std::string> own{format("--{}", option.spec.name)};
    if (option.spec.letter != 0) own.push_back(format("-{}", option.spec.letter));
    if (option.spec.variable != nullptr) own.emplace_back(option.spec.variable);
    for (const std::string_view key : split(option.update_keys, " ")) own.push_back(to_lower(key));
    for (const std::string& spelling : own) EXPECT_TRUE(spellings.insert(spelling).second) << spelling;
  }
}

TEST(JobOptions, WhatIsNotCarriedOutIsRefusedByName) {
  EXPECT_EQ(refusal("--mcs-label=a"), "option --mcs-label is not supported by Sluice");
  EXPECT_EQ(refusal("--profile=task"), "option --profile=task is not supported by Sluice");
  EXPECT_EQ(refusal("--exclusive=user"), "option --exclusive=user is not supported by Sluice");
  EXPECT_EQ(refusal("--gres=none --wait-all-nodes=1"), "accepted");
}

TEST(JobOptions, AGpuFrequencyIsPassedOnWithAWarning) {
  const JobOptions options = read("--gpu-freq=High,memory=877,verbose").value();
  EXPECT_EQ(options.variables.at(0).first, "SLURM_GPU_FREQ");
  EXPECT_EQ(options.variables.at(0).second, "High,memory=877,verbose");
  EXPECT_EQ(options.warnings.at(0), "--gpu-freq has no effect: the GPUs keep their clocks");
  EXPECT_EQ(refusal("--gpu-freq=memory=fast"), "Invalid --gpu-freq argument: gpu:memory=fast");
}

TEST(JobOptions, MemoryOptionsClashOnlyWithinOneSource) {
  EXPECT_EQ(request("--mem=1.5G", "--mem-per-cpu=1G").memory_per_node(), 1536U);
  EXPECT_EQ(request("--mem-per-cpu=5", "--mem=1 --mem-per-cpu=2").memory_per_cpu(), 5U);
  EXPECT_EQ(request("--mem=1 --mem=2").memory_per_node(), 2U);
  EXPECT_FALSE(read("--mem=1 --mem-per-cpu=2 --mem-per-cpu=3"));
  EXPECT_FALSE(read("", "--mem=1 --mem-per-cpu=2"));
}

TEST(JobOptions, AJobGetsNoMoreNodesThanTasks) {
  EXPECT_EQ(request("-N3 -n2").min_nodes(), 2U);
  EXPECT_EQ(request("-N1-4 -n2").max_nodes(), 2U);
  EXPECT_EQ(request("-w n[1-3] -n2").max_nodes(), 2U);
  EXPECT_FALSE(request("-w n1 -n1").has_max_nodes());
}

TEST(JobOptions, SocketsCoresAndThreadsImplyTasks) {
  EXPECT_EQ(request("-B 2:3 -N2").tasks(), 12U);
  EXPECT_EQ(request("-B 2:3 -n1").tasks(), 1U);
  EXPECT_FALSE(request("-B *:*:1").has_tasks());
}

TEST(JobOptions, AHintGivesWayToAnOption) {
  EXPECT_EQ(request("--hint=nomultithread").threads_per_core(), 1U);
  EXPECT_EQ(request("--threads-per-core=2 --hint=nomultithread").threads_per_core(), 2U);
}

TEST(JobOptions, MailEventsAddUpUntilNone) {
  const auto events = [](std::string_view line) { return read(line, "--mail-type=begin")->spec.terms().mail_events(); };
  EXPECT_EQ(events("--mail-type=END,fail"), pb::MAIL_BEGIN | pb::MAIL_END | pb::MAIL_FAIL);
  EXPECT_EQ(events("--mail-type=NONE"), 0U);
}

TEST(JobOptions, AWarningSignalComesAMinuteEarlyByDefault) {
  const pb::Warning warning = read("--signal=b:10")->spec.details().warning();
  EXPECT_EQ(warning.signal(), 10U);
  EXPECT_EQ(warning.seconds_before_end(), 60U);
  EXPECT_TRUE(warning.to_batch_shell());
}

TEST(JobOptions, AnyValueIsTakenOrRefusedWithAMessage) {
  EXPECT_TRUE(rc::check([] {
    const auto value = *rc::gen::container<std::string>(rc::gen::elementOf(std::string{"0019-:,@=*+./[]kGBcpu \xff"}));
    for (const JobOption& option : job_options()) {
      JobOptions options;
      const Result<> applied = option.apply(options, value.substr(0, 6));
      const auto settled = applied ? settle_job_options(options) : Failure{applied.error()};
      RC_ASSERT(settled.has_value() || !settled.error().message.empty());
    }
  }));
}

}  // namespace
}  // namespace sluice
