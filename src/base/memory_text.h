// Amounts of memory as Slurm's users type and read them. Everywhere else they are whole mebibytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sluice {

// 500, 500M, 2g, 3GB, 1.5G or 4096K, rounded up to a whole mebibyte.
std::optional<std::uint64_t> parse_mebibytes(std::string_view text);

// scontrol's form: 500M, 2G, 1.50G, 16000M.
std::string format_mebibytes(std::uint64_t mebibytes);

// sacct's forms for what was measured: by the same rule (26880K), or in one of the units K, M, G, T and P (0.03G).
std::string format_bytes(std::uint64_t bytes);
std::string format_bytes_in(double bytes, char unit);

}  // namespace sluice
