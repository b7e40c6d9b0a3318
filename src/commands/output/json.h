// The documents that --json prints, in the shape of Slurm's REST interface.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "commands/console.h"

namespace sluice {

// The value of --json[=VERSION]. Only the version that is written is accepted.
Result<> check_json_version(std::string_view version);

// The row of --json in a command's table of options.
template <class Settings>
Result<> set_json(Settings& settings, std::string_view version) {
  settings.json = true;
  return check_json_version(version);
}

// Writes as it goes: json.key("nodes").array([&] { json.text("n1"); }), and at last json.finish(cluster, words).
class JsonDocument {
 public:
  // Opens the outermost object.
  explicit JsonDocument(Console& console);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;
  ~JsonDocument();

  // Adds "meta", "errors" and "warnings", and closes the document. The words are those after the command's name.
  void finish(std::string_view cluster, std::span<const std::string> words);
  // Closes a document that is Sluice's own, and has none of those.
  void finish();

  JsonDocument& key(std::string_view name);

  // Any bytes will do: malformed UTF-8 becomes U+FFFD, and all that could steer a terminal is escaped.
  void text(std::string_view value);
  void number(std::int64_t value);
  void real(double value);
  void boolean(bool value);

  // Slurm's numbers that may be absent or unlimited: {"set": true, "infinite": false, "number": 5}.
  void optional_number(std::optional<std::int64_t> value);
  void infinite_number();

  void begin_object();
  void end_object();
  void begin_array();
  void end_array();

  template <class Fill>
  void object(Fill fill) {
    begin_object();
    fill();
    end_object();
  }

  template <class Fill>
  void array(Fill fill) {
    begin_array();
    fill();
    end_array();
  }

  template <class Range>
  void texts(const Range& values) {
    array([&] {
      for (const auto& value : values) text(value);
    });
  }

 private:
  void flagged_number(bool set, bool infinite, std::int64_t value);

  struct Writer;
  Console* console_;
  std::unique_ptr<Writer> writer_;
};

}  // namespace sluice
