#include "support/requests.h"

#include "base/text.h"
#include "config/load.h"
#include "model/job_filter.h"
#include "model/job_options.h"

namespace sluice::testing {

std::shared_ptr<const Config> config_from(std::string_view text) {
  pb::NodeSpec hardware;
  hardware.set_memory(16000);
  return std::make_shared<const Config>(must(parse_config(text, "test.conf", hardware)).config);
}

namespace {

pb::JobSpec spec_from(std::string_view options, Time now) {
  std::vector<std::string> words;
  for (const std::string_view word : split(options, " ")) words.emplace_back(word);
  JobOptions read{.now = now};
  for (const ParsedWords::Use& use : must(parse_words(specs_of(job_options()), words)).uses) {
    must(job_options()[use.option].apply(read, use.value));
  }
  must(settle_job_options(read));
  read.spec.mutable_details()->set_work_dir("/home");
  return read.spec;
}

}  // namespace

pb::Submit submission_from(std::string_view options, Time now) {
  constexpr std::string_view kNextComponent = " : ";
  pb::Submit call;
  for (std::size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + kNextComponent.size()) {
    end = options.find(kNextComponent, begin);
    *(begin == 0 ? call.mutable_spec() : call.add_components()) = spec_from(options.substr(begin, end - begin), now);
  }
  call.set_script("#!/bin/sh\n# " + call.spec().terms().name());
  pb::Environment environment;
  environment.set_variables(format("OPTIONS={}", options));
  call.set_environment(environment.SerializeAsString());
  return call;
}

pb::ChangeJobs change_of(pb::ChangeJobs::Verb verb, std::string_view job) {
  pb::ChangeJobs call;
  call.set_verb(verb);
  *call.mutable_filter()->add_jobs() = parse_job_ref(job).value();
  return call;
}

Caller user(std::uint32_t uid) { return {.uid = uid, .gid = uid, .user = format("user{}", uid), .group = "users"}; }

Caller administrator() { return {.user = "root", .group = "root", .level = AdminLevel::kAdministrator}; }

}  // namespace sluice::testing
