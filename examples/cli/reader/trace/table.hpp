// Finds the table in a trace file: its format, its header and its rows.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reader/trace/columns.hpp"
#include "reader/trace/records.hpp"
#include "reader/trace/slurm.hpp"

namespace allot::cli::detail {

struct Table {
  std::vector<std::string> header{};  ///< With the columns that `slurm` adds.
  std::size_t width = 0;              ///< The columns of the file.
  std::uint32_t header_line = 0;
  Layout layout{};
  Records rows{"", ','};
  bool is_swf = false;
  std::optional<SlurmTable> slurm{};
};

/// The columns of the Standard Workload Format that are read whatever the mappings say.
namespace swf {
inline constexpr std::size_t kRunTime = 3;
inline constexpr std::size_t kProcessors = 4;
inline constexpr std::size_t kRequestedProcessors = 7;
inline constexpr std::size_t kStatus = 10;
inline constexpr std::size_t kColumns = 18;
}  // namespace swf

/// If no line will do as a header, the likeliest is returned, with the problems of its layout.
[[nodiscard]] Table find_table(std::string_view text, std::string_view file, std::span<const std::string> mappings);

}  // namespace allot::cli::detail
