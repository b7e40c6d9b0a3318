#include "commands/output/record.h"

#include "base/display.h"

namespace sluice {

RecordWriter& RecordWriter::add(std::string_view key, std::string_view value) {
  std::string& out = console_->buffer();
  out.append(separator_).append(key) += '=';
  append_printable(out, value);
  separator_ = " ";
  return *this;
}

RecordWriter& RecordWriter::add_or_null(std::string_view key, std::string_view value) {
  return add(key, value.empty() ? "(null)" : value);
}

RecordWriter& RecordWriter::end_line() {
  if (!separator_.empty()) separator_ = spacing_.between_lines;
  return *this;
}

void RecordWriter::end_record() {
  console_->print(spacing_.after_record);
  separator_ = {};
}

}  // namespace sluice
