#include "reader/trace/slurm.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

struct JobTotals {
  Amount cpus = 0;
  Amount bytes = 0;
  Amount gpus = 0;
  Amount nodes = 0;
};

// Slurm's suffixes are powers of 1024, for counts too.
Amount slurm_number(std::string_view text, double bare_unit = 1) {
  constexpr double kLargest = 1e18;
  std::string figures(trim(text));
  const std::size_t suffix =
      figures.empty() ? std::string_view::npos
                      : std::string_view("KMGTP").find(absl::ascii_toupper(static_cast<unsigned char>(figures.back())));
  if (suffix != std::string_view::npos) figures.pop_back();
  const double unit = suffix == std::string_view::npos ? bare_unit : std::pow(1024.0, static_cast<double>(suffix + 1));
  double value = 0;
  if (!absl::SimpleAtod(figures, &value) || !std::isfinite(value) || value < 0 || value * unit > kLargest) {
    throw CellError(absl::StrFormat("has the amount %s; expected one such as 4 or 16G%s", quote(text),
                                    text.ends_with('+') ? ", uncut, as sacct --parsable2 writes it" : ""));
  }
  return std::llround(value * unit);
}

constexpr double kSlurmMemoryUnit = 1 << 20;

// `cpu=32,gres/gpu=16,gres/gpu:h100=16,mem=256G,node=2`. GPUs of a model are among those without one, if both stand.
JobTotals parse_tres(const std::string& cell) {
  JobTotals totals;
  Amount by_model = 0;
  for (const absl::string_view entry : absl::StrSplit(cell, ',', absl::SkipWhitespace())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(entry, absl::MaxSplits('=', 1));
    const std::string name = lower_case(trim(parts.first));
    if (parts.second.empty()) {
      throw CellError(absl::StrFormat("has the TRES %s; expected NAME=AMOUNT, as in cpu=4", quote(parts.first)));
    }
    if (name == "cpu") totals.cpus = slurm_number(parts.second);
    if (name == "mem") totals.bytes = slurm_number(parts.second, kSlurmMemoryUnit);
    if (name == "node") totals.nodes = slurm_number(parts.second);
    if (name == "gres/gpu") totals.gpus = slurm_number(parts.second);
    if (name.starts_with("gres/gpu:")) by_model = std::min(by_model + slurm_number(parts.second), kUnlimited / 2);
  }
  if (totals.gpus == 0) totals.gpus = by_model;
  return totals;
}

// Before Slurm 21.08, `4Gn` is for each node and `4Gc` for each CPU.
Amount requested_memory(std::string_view cell, const JobTotals& totals) {
  if (cell.ends_with('?')) cell.remove_suffix(1);
  const bool for_each = cell.ends_with('n') || cell.ends_with('c');
  const Amount factor = cell.ends_with('c') ? totals.cpus : std::max<Amount>(totals.nodes, 1);
  if (for_each) return times(slurm_number(cell.substr(0, cell.size() - 1), kSlurmMemoryUnit), factor);
  if (cell.ends_with('B') || cell.ends_with('i')) return parse_amount(cell, kube::Quantity(1), {}).to_amount("memory");
  return slurm_number(cell, kSlurmMemoryUnit);
}

}  // namespace

std::optional<SlurmTable> SlurmTable::recognise(std::span<const std::string> header) {
  SlurmTable table;
  table.folded_.reserve(header.size());
  for (const std::string& name : header) table.folded_.push_back(fold_header(name));
  const auto find = [&table](std::initializer_list<std::string_view> names) -> Position {
    for (const std::string_view name : names) {
      const auto found = std::ranges::find(table.folded_, name);
      if (found != table.folded_.end()) return found - table.folded_.begin();
    }
    return std::nullopt;
  };
  table.id_ = find({"jobid", "jobidraw"});
  table.name_ = find({"jobname"});
  table.allocated_ = find({"alloctres"});
  table.requested_ = find({"reqtres"});
  table.cpus_ = find({"alloccpus", "ncpus", "reqcpus"});
  table.memory_ = find({"reqmem"});
  table.nodes_ = find({"nnodes", "allocnodes"});
  table.start_ = find({"start"});
  const bool slurm = table.allocated_ || table.requested_ ||
                     (table.id_ && find({"submit"}) && (table.cpus_ || table.memory_ || find({"elapsed"})));
  return slurm ? std::optional(std::move(table)) : std::nullopt;
}

std::vector<std::string> SlurmTable::extend(std::vector<std::string>& header,
                                            std::span<const std::string> mappings) const {
  const auto has = [this](std::string_view name) { return std::ranges::find(folded_, name) != folded_.end(); };
  const bool tres = allocated_ || requested_;
  std::vector<std::string> all;
  const auto read = [&](bool present, std::string_view target, std::string_view column, std::string_view unit = "") {
    const auto takes = [column](const std::string& mapping) { return mapping.ends_with(column); };
    if (present && std::ranges::none_of(mappings, takes))
      all.push_back(absl::StrFormat("%s=%s%s", target, column, unit));
  };
  header.insert(header.end(), {"tres_cpu", "tres_mem", "tres_gpu", "tres_node"});
  read(tres || cpus_, "cpu", "tres_cpu");
  read(tres || memory_, "memory", "tres_mem");
  read(tres && !has("gpu") && !has("gpus"), "nvidia.com/gpu", "tres_gpu");
  read(tres || nodes_, "count", "tres_node");
  read(has("elapsedraw"), "runtime", "elapsedraw");
  read(has("timelimitraw"), "limit", "timelimitraw", ":min");
  all.insert(all.end(), mappings.begin(), mappings.end());
  return all;
}

bool SlurmTable::reads(std::size_t column) const {
  return std::ranges::any_of(std::initializer_list<Position>{id_, allocated_, requested_, cpus_, memory_, nodes_},
                             [column](const Position& position) { return position == column; });
}

bool SlurmTable::is_step(std::span<const std::string> cells) {
  const auto names_step = [](std::string_view name) {
    return name == "batch" || name == "extern" || name == "interactive";
  };
  if (!id_) return name_ && (cells[*name_] == "batch" || cells[*name_] == "extern");
  const std::string_view id = cells[*id_];
  const std::size_t dot = id.find('.');
  // Where no id is without a point, a program has made numbers of them, and `7001.0` is a job.
  after_job_ |= dot == std::string_view::npos;
  return dot != std::string_view::npos && (after_job_ || names_step(id.substr(dot + 1)));
}

void SlurmTable::complete(std::vector<std::string>& cells, const Layout& layout) const {
  const auto given = [&cells](const Position& position) { return position && !is_missing(cells[*position]); };
  JobTotals totals;
  if (given(allocated_) || given(requested_)) totals = parse_tres(cells[given(allocated_) ? *allocated_ : *requested_]);
  if (totals.cpus == 0 && given(cpus_)) totals.cpus = slurm_number(cells[*cpus_]);
  if (totals.nodes == 0 && given(nodes_)) totals.nodes = slurm_number(cells[*nodes_]);
  if (totals.bytes == 0 && given(memory_)) totals.bytes = requested_memory(cells[*memory_], totals);

  // A pod for each node, unless that would change a total.
  const Column* const count = layout.find("count");
  const bool counts_nodes = count != nullptr && count->index >= folded_.size();
  const bool has_other_totals = std::ranges::any_of(layout.columns, [this](const auto& entry) {
    return entry.second.index < folded_.size() && !is_trace_field(entry.first);
  });
  Amount pods = 1;
  if (counts_nodes && totals.nodes > 1 && !has_other_totals) {
    const bool even =
        totals.cpus % totals.nodes == 0 && totals.bytes % totals.nodes == 0 && totals.gpus % totals.nodes == 0;
    pods = even ? totals.nodes : 1;
  } else if (count != nullptr && !counts_nodes && given(count->index)) {
    pods = std::max<Amount>(slurm_number(cells[count->index]), 1);
  }
  for (const Amount total : {totals.cpus, totals.bytes, totals.gpus}) {
    cells.push_back(std::to_string(total / pods + (total % pods == 0 ? 0 : 1)));
  }
  cells.push_back(std::to_string(pods));

  const Column* const runtime = layout.find("runtime");
  if (runtime == nullptr || !start_ || given(start_)) return;
  std::string& elapsed = cells[runtime->index];
  if (elapsed.find_first_not_of("0:") == std::string::npos) elapsed.clear();
}

}  // namespace allot::cli::detail
