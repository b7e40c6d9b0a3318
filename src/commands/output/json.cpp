#include "commands/output/json.h"

#include <grp.h>
#include <pwd.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>
#include <unistd.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdio>

#include "base/display.h"
#include "base/text.h"
#include "base/version.h"

namespace sluice {
namespace {

// The version of the REST interface that came with kSlurmVersion.
constexpr std::string_view kDataParser = "v0.0.45";

std::string well_formed(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    utf8proc_int32_t code_point = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code_point);
    const auto taken = static_cast<std::size_t>(std::max<utf8proc_ssize_t>(length, 1));
    result += length > 0 ? text.substr(0, taken) : "\uFFFD";
    text.remove_prefix(taken);
  }
  return result;
}

std::string quoted_in_ascii(const std::string& text) {
  rapidjson::StringBuffer quoted;
  rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>> writer{quoted};
  writer.String(text.c_str(), static_cast<rapidjson::SizeType>(text.size()));
  return {quoted.GetString(), quoted.GetSize()};
}

// A static program has no name service, so this reads the local file, and falls back on the number.
template <class Entry, class Id>
std::string local_name(const char* path, Entry* (*next)(FILE*), Id Entry::* id_of, char* Entry::* name_of, Id id) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file{std::fopen(path, "re"), std::fclose};
  while (const Entry* entry = file ? next(file.get()) : nullptr) {
    if (entry->*id_of == id) return entry->*name_of;
  }
  return std::to_string(id);
}

void write_client(JsonDocument& json) {
  const char* const terminal = ::ttyname(STDIN_FILENO);
  json.key("source").text(terminal != nullptr ? terminal : "");
  json.key("user").text(local_name("/etc/passwd", ::fgetpwent, &passwd::pw_uid, &passwd::pw_name, ::getuid()));
  json.key("group").text(local_name("/etc/group", ::fgetgrent, &group::gr_gid, &group::gr_name, ::getgid()));
}

void write_release(JsonDocument& json, std::string_view cluster) {
  const auto part = [](std::size_t place) {
    return std::to_string(parse_number<int>(split(kSlurmVersion, ".").at(place)).value_or(0));
  };
  json.key("version").object([&] {
    json.key("major").text(part(0));
    json.key("micro").text(part(2));
    json.key("minor").text(part(1));
  });
  json.key("release").text(kSlurmVersion);
  json.key("cluster").text(cluster);
}

}  // namespace

Result<> check_json_version(std::string_view version) {
  if (version.empty() || version == "latest" || version == kDataParser) return {};
  return fail("--json={} is not supported by Sluice, which writes {}", version, kDataParser);
}

struct JsonDocument::Writer {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> pretty{buffer};

  void drain_into(Console& console) {
    console.print({buffer.GetString(), buffer.GetSize()});
    buffer.Clear();
  }
};

JsonDocument::JsonDocument(Console& console) : console_{&console}, writer_{std::make_unique<Writer>()} {
  writer_->pretty.SetIndent(' ', 2);
  begin_object();
}

JsonDocument::~JsonDocument() = default;

void JsonDocument::finish(std::string_view cluster, std::span<const std::string> words) {
  key("meta").object([&] {
    key("plugin").object([&] {
      key("type").text("");
      key("name").text("");
      key("data_parser").text(format("data_parser/{}", kDataParser));
      key("accounting_storage").text("accounting_storage/slurmdbd");
    });
    key("client").object([&] { write_client(*this); });
    key("command").array([&] {
      text(console_->program());
      for (const std::string& word : words) text(word);
    });
    key("slurm").object([&] { write_release(*this, cluster); });
  });
  key("errors").array([] {});
  key("warnings").array([] {});
  finish();
}

void JsonDocument::finish() {
  end_object();
  writer_->drain_into(*console_);
  console_->print("\n");
}

JsonDocument& JsonDocument::key(std::string_view name) {
  text(name);
  return *this;
}

void JsonDocument::text(std::string_view value) {
  const bool is_ascii = std::ranges::all_of(value, [](unsigned char byte) { return byte < 0x80; });
  if (is_ascii || printable(value) == value) {
    writer_->pretty.String(value.empty() ? "" : value.data(), static_cast<rapidjson::SizeType>(value.size()));
    return;
  }
  const std::string quoted = quoted_in_ascii(well_formed(value));
  writer_->pretty.RawValue(quoted.data(), quoted.size(), rapidjson::kStringType);
}

void JsonDocument::number(std::int64_t value) { writer_->pretty.Int64(value); }
void JsonDocument::real(double value) { writer_->pretty.Double(value); }
void JsonDocument::boolean(bool value) { writer_->pretty.Bool(value); }

void JsonDocument::optional_number(std::optional<std::int64_t> value) {
  flagged_number(value.has_value(), false, value.value_or(0));
}

void JsonDocument::infinite_number() { flagged_number(false, true, 0); }

void JsonDocument::flagged_number(bool set, bool infinite, std::int64_t value) {
  object([&] {
    key("set").boolean(set);
    key("infinite").boolean(infinite);
    key("number").number(value);
  });
}

void JsonDocument::begin_object() { writer_->pretty.StartObject(); }
void JsonDocument::begin_array() { writer_->pretty.StartArray(); }
void JsonDocument::end_array() { writer_->pretty.EndArray(); }

void JsonDocument::end_object() {
  writer_->pretty.EndObject();
  constexpr std::size_t kPartBytes = 65536;
  if (writer_->buffer.GetSize() >= kPartBytes) writer_->drain_into(*console_);
}

}  // namespace sluice
