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
  if (!one_line_ && !separator_.empty()) separator_ = "\n   ";
  return *this;
}

void RecordWriter::end_record() {
  console_->print(one_line_ ? "\n" : "\n\n");
  separator_ = {};
}

}  // namespace sluice
