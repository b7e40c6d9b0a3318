// Times, durations, sizes, signals and resource limits, as they are typed and printed.
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <ctime>

#include "base/memory_text.h"
#include "base/resource_limits.h"
#include "base/signals.h"
#include "base/time_text.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;

TEST(Duration, IsReadInEachOfSlurmsForms) {
  EXPECT_EQ(parse_duration("90"), 90min);
  EXPECT_EQ(parse_duration("2:30"), 150s);
  EXPECT_EQ(parse_duration("36:00:01"), 36h + 1s);
  EXPECT_EQ(parse_duration("1-12"), 36h);
  EXPECT_EQ(parse_duration("1-2:03"), 26h + 3min);
  EXPECT_EQ(parse_duration("7-0:00:99"), 168h + 99s);
  for (const char* text : {"-1", "infinite", "UNLIMITED", "4000000000-0"}) EXPECT_EQ(parse_duration(text), kUnlimited);
  for (const char* text : {"", "1h", "1.5", ":5", "5:", "00::05:00", "1:2:3:4", "1-2:3:4:5", "1-2-3", "-5", " 5"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(Duration, ALimitIsRoundedUpToMinutes) {
  EXPECT_EQ(parse_time_limit("0:01"), 1min);
  EXPECT_EQ(parse_time_limit("2:00"), 2min);
  EXPECT_EQ(parse_time_limit("UNLIMITED"), kUnlimited);
}

TEST(Duration, IsPrintedShortOrPadded) {
  EXPECT_EQ(format_short_duration(5s), "0:05");
  EXPECT_EQ(format_short_duration(1h), "1:00:00");
  EXPECT_EQ(format_short_duration(25h), "1-01:00:00");
  EXPECT_EQ(format_duration(5s), "00:00:05");
  EXPECT_EQ(format_duration(kUnlimited), "UNLIMITED");
  EXPECT_EQ(format_duration(-1s), "INVALID");
}

TEST(Duration, ReadingUndoesPrinting) {
  EXPECT_TRUE(rc::check([](std::uint32_t count) {
    const Seconds duration{count};
    RC_ASSERT(parse_duration(format_duration(duration)) == duration);
    RC_ASSERT(parse_duration(format_short_duration(duration)) == duration);
  }));
}

// Noon on the Saturday before the clocks go forward, in central Europe.
class LocalTime : public testing::Test {
 protected:
  static constexpr Time kNow = to_time(1'806'145'200);

  void SetUp() override {
    ::setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    ::tzset();
  }

  static std::string read(std::string_view text, Tense tense = Tense::kFuture) {
    const std::optional<Time> time = parse_time(text, kNow, tense);
    return time ? format_time(*time) : "refused";
  }
};

TEST_F(LocalTime, CountsFromNow) {
  EXPECT_EQ(read("now"), "2027-03-27T12:00:00");
  EXPECT_EQ(read("NOW+90"), "2027-03-27T12:01:30");
  EXPECT_EQ(read("now-2 hours"), "2027-03-27T10:00:00");
  EXPECT_EQ(read("now+1day"), "2027-03-28T13:00:00");
}

TEST_F(LocalTime, ATimeOfDayIsTheNextOneUnlessThePastIsMeant) {
  EXPECT_EQ(read("teatime"), "2027-03-27T16:00:00");
  EXPECT_EQ(read("4:05 PM"), "2027-03-27T16:05:00");
  EXPECT_EQ(read("12:00am"), "2027-03-28T00:00:00");
  EXPECT_EQ(read("09:30:15"), "2027-03-28T09:30:15");
  EXPECT_EQ(read("09:30:15", Tense::kPast), "2027-03-27T09:30:15");
}

TEST_F(LocalTime, ADateComesInManyFormsWithOrWithoutATime) {
  for (const char* text : {"2027-04-05", "04/05/27", "4/5", "04.05.27", "040527", "0405"}) {
    EXPECT_EQ(read(text), "2027-04-05T00:00:00") << text;
  }
  for (const char* text :
       {"2027-03-28T10:00", "2027-03-28 10:00:00", "03/28-10:00", "tomorrow 10:00", "10:00 tomorrow"}) {
    EXPECT_EQ(read(text), "2027-03-28T10:00:00") << text;
  }
  EXPECT_EQ(read("01/15"), "2028-01-15T00:00:00");
  EXPECT_EQ(read("12/15", Tense::kPast), "2026-12-15T00:00:00");
}

TEST_F(LocalTime, AnythingElseIsRefused) {
  for (const char* text : {"", "someday", "60", "4pm", "13:00pm", "25:00", "1:2", "2027-13-01", "2027-3-4",
                           "03/04/2027", "2027-03-04T05", "now+", "now+1h", "now+99999999999", "noon noon", "10:00Z"}) {
    EXPECT_EQ(read(text), "refused") << text;
  }
}

TEST_F(LocalTime, WhatIsPrintedReadsBackTheSame) {
  EXPECT_TRUE(rc::check([](std::uint32_t seconds) {
    const std::string text = format_time(to_time(seconds));
    RC_ASSERT(read(text) == text);
  }));
}

TEST(Memory, IsReadInMebibytesRoundedUp) {
  EXPECT_EQ(parse_mebibytes("500"), 500U);
  EXPECT_EQ(parse_mebibytes("0"), 0U);
  EXPECT_EQ(parse_mebibytes("3gb"), 3072U);
  EXPECT_EQ(parse_mebibytes("1.5G"), 1536U);
  EXPECT_EQ(parse_mebibytes("1025K"), 2U);
  EXPECT_EQ(parse_mebibytes("2T"), 2U << 20);
  for (const char* text : {"", "G", ".", "-1", "1B", "1 G", "3GiB", "1,5G", "1.2.3", "1e3", "nan", "99999999999T"}) {
    EXPECT_EQ(parse_mebibytes(text), std::nullopt) << text;
  }
}

TEST(Memory, IsPrintedAsSlurmDoes) {
  EXPECT_EQ(format_mebibytes(0), "0");
  EXPECT_EQ(format_mebibytes(512), "512M");
  EXPECT_EQ(format_mebibytes(1280), "1280M");
  EXPECT_EQ(format_mebibytes(1536), "1.50G");
  EXPECT_EQ(format_mebibytes(16384), "16G");
  EXPECT_EQ(format_mebibytes(1'049'088), "1.00T");
}

TEST(Memory, ReadingUndoesPrintingBelowATebibyte) {
  EXPECT_TRUE(rc::check([] {
    const auto amount = *rc::gen::inRange<std::uint64_t>(0, 2048) * *rc::gen::element(1U, 256U, 512U);
    RC_ASSERT(parse_mebibytes(format_mebibytes(amount)) == amount);
  }));
}

TEST(Signal, IsANameOrANumber) {
  for (const char* text : {"USR1", "usr1", "SIGUSR1", "sigUsr1"}) EXPECT_EQ(parse_signal(text), SIGUSR1) << text;
  EXPECT_EQ(parse_signal("9"), SIGKILL);
  for (const char* text : {"", "SIG", "0", "-9", "99", "NOSUCH"}) EXPECT_EQ(parse_signal(text), std::nullopt) << text;
}

TEST(ResourceLimits, AreReadByName) {
  EXPECT_EQ(parse_resource_limits("core,RLIMIT_STACK"), 1U << RLIMIT_CORE | 1U << RLIMIT_STACK);
  EXPECT_EQ(parse_resource_limits("ALL"), all_resource_limits());
  EXPECT_EQ(parse_resource_limits("NONE"), 0U);
  EXPECT_EQ(parse_resource_limits("CORE,HEAP"), std::nullopt);
}

}  // namespace
}  // namespace sluice
