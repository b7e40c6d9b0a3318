#include <array>

#include "commands/inventory/fields.h"

namespace sluice::inventory {
namespace {

using pb::License;

Value free_count(const License& license) { return license.total() - std::min(license.used(), license.total()); }

constexpr auto kFields = std::to_array<Field<License>>({
    {[](const License& license) -> Value { return license.name(); }, form::kText, "LicenseName", "LicenseName"},
    {},
    {[](const License& license) -> Value { return license.total(); }, form::kNumber, "Total", "Total"},
    {[](const License& license) -> Value { return license.used(); }, form::kNumber, "Used", "Used"},
    {free_count, form::kNumber, "Free", "Free"},
    {nothing, form::kNumber, "Reserved", "Reserved"},
    {nothing, {Shape::kFlag, "no", "no"}, "Remote", "Remote"},

    {nothing, form::kNumber, "", "LastConsumed"},
    {nothing, form::kNumber, "", "LastDeficit"},
    {nothing, form::kNumber, "", "LastUpdate"},
});

}  // namespace

Fields<License> license_fields() { return kFields; }

}  // namespace sluice::inventory
