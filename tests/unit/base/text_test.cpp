// Text, its display, command lines and files.
#include "base/text.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "base/display.h"
#include "base/files.h"
#include "base/options.h"

namespace sluice {
namespace {

TEST(Text, SplittingDropsEmptyPieces) {
  EXPECT_EQ(join(split(",a,,b c,", ", "), "|"), "a|b|c");
  EXPECT_EQ(split_once("a=b=c", '=').after, "b=c");
  EXPECT_EQ(split_once("a", '=').before, "a");
  EXPECT_EQ(trim("\t a b\r\n"), "a b");
}

TEST(Text, ANumberMustBeTheWholeTextAndFit) {
  EXPECT_EQ(parse_number<std::uint8_t>("255"), 255);
  for (const char* text : {"", "256", "-1", "1x", " 1"}) EXPECT_EQ(parse_number<std::uint8_t>(text), std::nullopt);
}

TEST(Text, TheShellReadsAQuotedWordBackAsItWas) {
  const std::string word = "it's \"$HOME\" `id` \\ * \n ;";
  // NOLINTNEXTLINE(cert-env33-c): the shell is what is being asked.
  std::FILE* const shell = ::popen(("printf %s " + shell_quote(word)).c_str(), "r");
  ASSERT_NE(shell, nullptr);
  EXPECT_EQ(read_all(::fileno(shell), "the shell", 100), word);
  ::pclose(shell);
}

TEST(Display, CountsCellsAndNeverCutsALetter) {
  EXPECT_EQ(display_width("диск"), 4U);
  EXPECT_EQ(display_width("計算"), 4U);
  std::string cut;
  EXPECT_EQ(append_printable(cut, "計算", 3), 2U);
  EXPECT_EQ(cut, "計");
}

TEST(Display, NoBytesCanSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xff\xc2\x9b"), "a?[2J???");
  EXPECT_TRUE(rc::check([](const std::string& text) {
    const std::string shown = printable(text);
    RC_ASSERT(std::ranges::none_of(shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }));
    RC_ASSERT(printable(shown) == shown);
  }));
}

constexpr auto kTable = std::to_array<OptionSpec>({
    {"partition", 'p', Argument::kRequired},
    {"parsable"},
    {"nice", 0, Argument::kOptional},
    {"hold", 'H', Argument::kNone, "", "", "SLUICE_TEST_HOLD"},
});

std::string parsed(std::string_view line, Operands operands = Operands::kAnywhere) {
  const std::vector<std::string_view> pieces = split(line, " ");
  const std::vector<std::string> words{pieces.begin(), pieces.end()};
  const Result<ParsedWords> result = parse_words(kTable, words, operands);
  if (!result) return result.error().message;
  std::string text;
  for (const ParsedWords::Use& use : result->uses) text += format("{}={} ", kTable.at(use.option).name, use.value);
  return text + join(result->operands);
}

TEST(Options, FollowGetoptsRules) {
  EXPECT_EQ(parsed("-Hpa --part b --nice 5"), "hold= partition=a partition=b nice= 5");
  EXPECT_EQ(parsed("x -H -- -p"), "hold= x,-p");
  EXPECT_EQ(parsed("-H x -p y", Operands::kEndOptions), "hold= x,-p,y");
}

TEST(Options, AreRefusedInGetoptsWords) {
  EXPECT_EQ(parsed("--colour=red"), "unrecognized option '--colour=red'");
  EXPECT_EQ(parsed("--par"), "option '--par' is ambiguous; possibilities: '--partition' '--parsable'");
  EXPECT_EQ(parsed("--hold=1"), "option '--hold' doesn't allow an argument");
  EXPECT_EQ(parsed("--part"), "option '--partition' requires an argument");
  EXPECT_EQ(parsed("-p"), "option requires an argument -- 'p'");
  EXPECT_EQ(parsed("-Hz"), "invalid option -- 'z'");
}

TEST(Options, MayComeFromVariables) {
  EXPECT_TRUE(uses_in_environment(kTable).empty());
  ::setenv("SLUICE_TEST_HOLD", "1", 1);
  EXPECT_EQ(uses_in_environment(kTable).size(), 1U);
  ::unsetenv("SLUICE_TEST_HOLD");
}

TEST(Files, PathsJoinAndSplit) {
  EXPECT_EQ(path_from("/", "a"), "/a");
  EXPECT_EQ(path_from("/a", "b"), "/a/b");
  EXPECT_EQ(path_from("/a", "/b"), "/b");
  EXPECT_EQ(parent_folder("/a"), "/");
  EXPECT_EQ(parent_folder("a"), ".");
}

TEST(Files, AreReplacedWholeAndReadUpToALimit) {
  std::string folder = testing::TempDir() + "sluice-files-XXXXXX";
  ASSERT_NE(::mkdtemp(folder.data()), nullptr);
  const std::string path = folder + "/a/b/file";
  EXPECT_FALSE(replace_file(path, "old", 0600));
  ASSERT_TRUE(make_folders(parent_folder(path)));
  ASSERT_TRUE(replace_file(path, "old", 0600));
  ASSERT_TRUE(replace_file(path, "newer", 0666));

  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms{0666});
  EXPECT_EQ(read_file(path, 5), "newer");
  EXPECT_EQ(read_file(path, 4).error().message, path + " is larger than the limit of 4 bytes");
  EXPECT_FALSE(read_file("/dev/zero", 100'000));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace sluice
