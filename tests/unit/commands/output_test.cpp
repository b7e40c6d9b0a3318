#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidjson/reader.h>

#include "base/display.h"
#include "commands/listing/value_text.h"
#include "commands/output/json.h"
#include "commands/output/layout.h"
#include "commands/output/table.h"

namespace sluice {
namespace {

// Any bytes, mixed with letters that are wide, combining or controls.
std::string awkward_text() {
  const auto piece = rc::gen::oneOf(
      rc::gen::arbitrary<std::string>(),
      rc::gen::element<std::string>("я", "字", "e\u0301", "\u009B", std::string{'\xE2', '\x80', '\xAE'}, "\x1B[2J"));
  std::string text;
  for (const std::string& part : *rc::gen::resize(6, rc::gen::container<std::vector<std::string>>(piece))) text += part;
  return text;
}

TEST(Cell, IsAlwaysAsWideAsItsColumnAndHarmless) {
  EXPECT_TRUE(rc::check([] {
    const auto width = *rc::gen::inRange<std::size_t>(1, 20);
    std::string cell;
    append_cell(cell, awkward_text(), width, *rc::gen::element(Align::kLeft, Align::kRight));
    RC_ASSERT(display_width(cell) == width);
    RC_ASSERT(printable(cell) == cell);
  }));
}

TEST(Layout, KeepsItsOwnTextButNotControlsInValues) {
  const auto layout = parse_letter_layout(
      "\t%%j\x1F%.4j%q", [](char letter) { return letter == 'j' ? std::optional<std::size_t>{0} : std::nullopt; });
  std::string line;
  layout.value().append_line(line, [](const Column&) { return "a\nb"; });
  EXPECT_EQ(line, "\ta?b\x1F a?b%q\n");
  EXPECT_EQ(layout->unknown, std::vector<std::string>{"q"});
}

TEST(Layout, RefusesAnAbsurdWidth) {
  EXPECT_FALSE(parse_name_layout("Name:99999999999999999999", [](std::string_view) { return std::size_t{0}; }));
  EXPECT_FALSE(parse_field_request("JobName%wide"));
}

TEST(Table, CutsTextBetweenLettersAndNeverCutsNumbers) {
  Console console{"test"};
  Table table{console, {}, {{"Name", -4}, {"Count", 2}}};
  table.add("字字字");
  table.add_whole("12345");
  EXPECT_EQ(console.buffer(), "Name Co \n---- -- \n字+  12345 \n");
}

TEST(Json, IsValidWhateverTheBytesAndKeepsGoodText) {
  EXPECT_TRUE(rc::check([] {
    const std::string text = awkward_text();
    Console console{"test"};
    JsonDocument json{console};
    json.key("any").text(text);
    json.key("good").text("\u009B" + printable(text));
    json.finish("cluster", {});

    struct Texts : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Texts> {
      // NOLINTNEXTLINE(readability-identifier-naming): RapidJSON's name.
      bool String(const char* bytes, rapidjson::SizeType size, bool /*copy*/) {
        all.emplace_back(bytes, size);
        return true;
      }
      std::vector<std::string> all;  // Keys and values alike.
    } texts;
    rapidjson::StringStream stream{console.buffer().c_str()};
    RC_ASSERT(!rapidjson::Reader{}.Parse<rapidjson::kParseValidateEncodingFlag>(stream, texts).IsError());
    RC_ASSERT(texts.all.at(3) == "\u009B" + printable(text));
    RC_ASSERT(!console.buffer().contains("\u009B") && !console.buffer().contains('\x1B'));
  }));
}

TEST(ValueText, ShowsSizesAndCpuTimesAsSacctDoes) {
  using enum Value::Kind;
  const Value peak{kSize, 27'525'120};
  const Value resources{kResources, 0, "cpu=2,mem=1536M"};
  EXPECT_EQ(ValueText{}(peak), "26880K");
  EXPECT_EQ(ValueText{{.converts = false}}(peak), "27525120");
  EXPECT_EQ(ValueText{{.unit = 'G'}}(peak), "0.03G");
  EXPECT_EQ(ValueText{}({kTraffic, 3'165'665}), "3.02M");
  EXPECT_EQ(ValueText{}(resources), "cpu=2,mem=1.50G");
  EXPECT_EQ(ValueText{{.unit = 'K'}}(resources), "cpu=2,mem=1572864K");
  EXPECT_EQ(ValueText{}({kCpuTime, 62'345'678}), "01:02.345");
  EXPECT_EQ(ValueText{}({kCpuTime, 3'600'500'000}), "01:00:00");
}

}  // namespace
}  // namespace sluice
