#include "store/store.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "support/requests.h"

namespace sluice::testing {
namespace {

class StoreFile : public ::testing::Test {
 protected:
  void TearDown() override {
    for (const char* suffix : {"", "-wal", "-shm"}) ::unlink((path_ + suffix).c_str());
  }

  void run_sql(const char* sql) const { must(must(Database::open(path_, Database::Access::kWrite)).run_script(sql)); }
  [[nodiscard]] std::string every_byte() const {
    return must(read_file(path_, kMebibyte)) + must(read_file(path_ + "-wal", kMebibyte));
  }

  std::string path_ = format("{}sluice-store-{}.db", ::testing::TempDir(), ::getpid());
};

TEST_F(StoreFile, ANewerFormatIsRefusedAndLeftAlone) {
  must(Store::open(path_));
  run_sql("PRAGMA user_version = 99");
  const std::string before = must(read_file(path_, kMebibyte));
  EXPECT_TRUE(Store::open(path_).error().message.contains("format 99"));
  EXPECT_EQ(must(read_file(path_, kMebibyte)), before);
}

TEST_F(StoreFile, AnotherProgramsDatabaseIsRefused) {
  run_sql("CREATE TABLE recipes (name TEXT)");
  EXPECT_TRUE(Store::open(path_).error().message.contains("another program"));
}

TEST_F(StoreFile, ADamagedJobIsNamedAndNotDropped) {
  Store store = must(Store::open(path_));
  run_sql("INSERT INTO runs VALUES (77 << 32, 0, NULL, 0, NULL, x'ffffff')");
  EXPECT_EQ(store.load(kStartOfTests).error().message, "the stored record of job 77 is damaged");
}

TEST_F(StoreFile, ErasedContentLeavesNoTrace) {
  Store store = must(Store::open(path_));
  must(store.write({.contents = {{"digest", std::string(9000, '.') + "TOKEN=secret"}}}, {}, kStartOfTests));
  ASSERT_TRUE(every_byte().contains("TOKEN=secret"));
  must(store.write({.contents = {{"digest", std::nullopt}}}, {}, kStartOfTests));
  ASSERT_TRUE(store.needs_scrubbing());
  must(store.scrub());
  EXPECT_FALSE(every_byte().contains("TOKEN=secret"));
}

TEST_F(StoreFile, AReceiptIsItsOwnersAloneAndOutlastsEveryRetry) {
  Store store = must(Store::open(path_));
  must(store.write({}, std::vector<Receipt>{{1000, UINT64_MAX, "job 5"}}, kStartOfTests));
  must(store.write({}, std::vector<Receipt>{{1000, 2, ""}}, kStartOfTests + kLongestRetry));
  EXPECT_EQ(must(find_receipt(store.database(), 1000, UINT64_MAX)), "job 5");
  EXPECT_EQ(must(find_receipt(store.database(), 1001, UINT64_MAX)), std::nullopt);
  must(store.write({}, std::vector<Receipt>{{1000, 3, ""}}, kStartOfTests + 3 * kLongestRetry));
  EXPECT_EQ(must(find_receipt(store.database(), 1000, UINT64_MAX)), std::nullopt);
}

}  // namespace
}  // namespace sluice::testing
