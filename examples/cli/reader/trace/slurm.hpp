// The output of `sacct --parsable2`: a line for each job and each of its steps, with totals over all nodes.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reader/trace/columns.hpp"

namespace allot::cli::detail {

/// Adds columns to each row that say what one pod of the job asks for, which are then read like any others.
class SlurmTable {
 public:
  /// Nothing unless the header has `sacct`'s names.
  [[nodiscard]] static std::optional<SlurmTable> recognise(std::span<const std::string> header);

  /// Appends the added columns to the header, and returns the mappings that read them, followed by the given ones.
  [[nodiscard]] std::vector<std::string> extend(std::vector<std::string>& header,
                                                std::span<const std::string> mappings) const;

  /// Whether the column goes into the added ones, or tells steps from jobs.
  [[nodiscard]] bool reads(std::size_t column) const;

  /// Call it for the rows in their order: steps follow their jobs.
  [[nodiscard]] bool is_step(std::span<const std::string> cells);

  /// Appends the added cells, and empties the run time of a job that never started. Throws `CellError`.
  void complete(std::vector<std::string>& cells, const Layout& layout) const;

 private:
  using Position = std::optional<std::size_t>;

  Position id_, name_, allocated_, requested_, cpus_, memory_, nodes_, start_;
  std::vector<std::string> folded_;
  bool after_job_ = false;
};

}  // namespace allot::cli::detail
