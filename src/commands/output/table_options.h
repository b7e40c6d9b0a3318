// The options that choose a table's form, for a command whose settings have a TableStyle named `table`.
#pragma once

#include "base/options.h"
#include "commands/output/table.h"

namespace sluice {

template <TableStyle::Form kForm, class Settings>
Result<> set_table_form(Settings& settings, std::string_view /*value*/) {
  settings.table.form = kForm;
  return {};
}

template <class Settings>
inline constexpr Option<Settings> kNoHeaderOption{{"noheader", 'n', Argument::kNone, "", "leave out the headings"},
                                                  [](Settings& settings, std::string_view /*value*/) -> Result<> {
                                                    settings.table.headings = false;
                                                    return {};
                                                  }};

template <class Settings>
inline constexpr Option<Settings> kParsableOption{
    {"parsable", 'p', Argument::kNone, "", "end every value with '|', and cut none"},
    set_table_form<TableStyle::Form::kTerminated>};

template <class Settings>
inline constexpr Option<Settings> kParsable2Option{
    {"parsable2", 'P', Argument::kNone, "", "the same, with no '|' after the last"},
    set_table_form<TableStyle::Form::kSeparated>};

}  // namespace sluice
