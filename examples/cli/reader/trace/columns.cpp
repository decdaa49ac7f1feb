#include "reader/trace/columns.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "allot/kube/api/names.hpp"

#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

enum class Measure : std::uint8_t { kText, kNumber, kTime, kResource };

struct Target {
  std::string_view name;
  Measure measure;
  const char* headers;  // Folded, and the best first.
};

constexpr auto kTargets = std::to_array<Target>({
    {"name", Measure::kText, "name jobname workload workloadname podname job jobid id jobnumber"},
    {"queue", Measure::kText, "queue queuename clusterqueue localqueue team tenant partition"},
    {"submit", Measure::kTime,
     "submit submittime submitted submittedat submittedtime submission submissiontime submitdate arrival arrivaltime "
     "creationtime creationtimestamp created createdat createtime"},
    {"runtime", Measure::kTime, "runtime duration elapsed elapsedtime executiontime"},
    {"start", Measure::kTime, "start starttime started startedat scheduled scheduledtime scheduledat"},
    {"end", Measure::kTime,
     "end endtime ended endedat finish finishtime finished finishedat completiontime completedat deletiontime"},
    {"priority", Measure::kNumber, "priority prio"},
    {"count", Measure::kNumber, "count pods podcount numpods replicas parallelism"},
    {"limit", Measure::kTime, "limit timelimit maxruntime maxexectime maximumexecutiontime requestedtime"},
    {"wait", Measure::kTime, "wait waittime queuetime"},
    {"flavor", Measure::kText, "flavor flavors flavour resourceflavor"},
    {"selector", Measure::kText, "selector nodeselector"},
    {"tolerations", Measure::kText, "tolerations toleration"},
    {"topology", Measure::kText, "topology requiredtopology topologylevel podsetrequiredtopology"},
    {"preferred_topology", Measure::kText, "preferredtopology podsetpreferredtopology"},
    {"cpu", Measure::kResource, "cpu cpus cores cpucores numcpu numcpus ncpus cpunum cpurequest reqcpus alloccpus"},
    {"memory", Measure::kResource, "memory mem ram memoryrequest reqmem"},
    {"nvidia.com/gpu", Measure::kResource, "nvidiacomgpu gpu gpus numgpu numgpus ngpus gpunum gpucount gpurequest"},
});

const Target* find_target(std::string_view name) {
  const auto* const found = std::ranges::find(kTargets, name, &Target::name);
  return found == kTargets.end() ? nullptr : found;
}

Measure measure_of(std::string_view target) {
  const Target* const known = find_target(target);
  return known != nullptr ? known->measure : Measure::kResource;
}

std::optional<kube::Quantity> unit_of(Measure measure, std::string_view word) {
  if (measure < Measure::kTime) return std::nullopt;
  return measure == Measure::kTime ? time_unit(word) : resource_unit(word);
}

// The letters after a header's last separator: "GiB" of "Memory (GiB)".
std::string_view last_word(std::string_view header) {
  const auto is_letter = [](unsigned char c) { return absl::ascii_isalpha(c); };
  const auto last = std::find_if(header.rbegin(), header.rend(), is_letter);
  const auto first = std::find_if_not(last, header.rend(), is_letter);
  return first == header.rend() ? "" : std::string_view(first.base(), last.base());
}

class LayoutMaker {
 public:
  explicit LayoutMaker(std::span<const std::string> header) : header_(header) {
    for (const std::string& name : header) folded_.push_back(fold_header(name));
  }

  void apply(std::string_view mapping) {
    const std::size_t equals = mapping.find('=');
    if (equals == std::string_view::npos) {
      complain(mapping, "expected FIELD=COLUMN, such as queue=team");
      return;
    }
    std::string target(trim(mapping.substr(0, equals)));
    const std::string_view value = trim(mapping.substr(equals + 1));
    if (find_target(lower_case(target)) != nullptr) target = lower_case(target);
    if (target == "duration") target = "runtime";
    if (target == "dates" || target == "decimal") {
      set_convention(mapping, target, value);
    } else if (check_target(mapping, target)) {
      given_.insert(target);
      layout_.columns.erase(target);
      if (!value.empty() && !map(target, value) && !(target == "runtime" && map_difference(value))) {
        complain(mapping, "expected one of the columns, and after a colon a unit such as ms or Mi if need be");
      }
    }
  }

  Layout finish() && {
    if (given_.contains("start") && given_.contains("end")) given_.insert("runtime");
    for (const Target& target : kTargets) {
      if (!given_.contains(target.name)) recognise(target);
    }
    recognise_qualified_resources();
    if (layout_.find("runtime") != nullptr) {
      layout_.columns.erase("end");
    } else if (layout_.find("start") == nullptr || layout_.find("end") == nullptr) {
      layout_.problems.emplace_back(
          "no column holds the run time; map one as runtime=COLUMN, or two as start=COLUMN and end=COLUMN");
    }
    if (layout_.find("start") != nullptr && !given_.contains("wait")) layout_.columns.erase("wait");
    if (layout_.find("submit") == nullptr) {
      layout_.problems.emplace_back("no column holds the submit time; map one as submit=COLUMN");
    }
    return std::move(layout_);
  }

 private:
  void complain(std::string_view mapping, std::string_view advice) {
    layout_.problems.push_back(absl::StrFormat("the mapping %s cannot be used; %s", quote(mapping), advice));
  }

  bool check_target(std::string_view mapping, std::string_view target) {
    std::array<std::string_view, kTargets.size()> names;
    std::ranges::transform(kTargets, names.begin(), &Target::name);
    // A resource may have any name, so only the fields' names can be misspelt. `gpu` is no slip for `cpu`.
    const auto meant = near_miss(target, names);
    if (meant && is_trace_field(*meant)) {
      complain(mapping, absl::StrFormat("did you mean %s?", *meant));
    } else if (target == "pods") {
      complain(mapping, "the number of pods is the field count");
    } else if (!kube::is_label_key(target)) {
      complain(mapping, "expected a field or the name of a resource before =");
    } else {
      return true;
    }
    return false;
  }

  void set_convention(std::string_view mapping, std::string_view target, std::string_view value) {
    using enum DateOrder;
    if (target == "decimal" && (value == "point" || value == "comma")) {
      layout_.conventions.decimal_mark = value == "point" ? '.' : ',';
    } else if (target == "dates" && (value == "dmy" || value == "mdy" || value == "ymd")) {
      layout_.conventions.date_order = value == "dmy" ? kDayFirst : value == "mdy" ? kMonthFirst : kYearFirst;
    } else {
      complain(mapping, target == "dates" ? "expected dmy, mdy or ymd" : "expected point or comma");
    }
  }

  [[nodiscard]] std::optional<std::size_t> find_column(std::string_view name) const {
    if (const auto exact = std::ranges::find(header_, name); exact != header_.end()) return exact - header_.begin();
    const auto folded = std::ranges::find(folded_, fold_header(name));
    if (folded == folded_.end() || folded->empty()) return std::nullopt;
    return folded - folded_.begin();
  }

  bool map(const std::string& target, std::string_view value) {
    const Measure measure = measure_of(target);
    const std::size_t colon = value.rfind(':');
    const bool names_unit = colon != std::string_view::npos && std::ranges::find(header_, value) == header_.end();
    const auto index = find_column(names_unit ? value.substr(0, colon) : value);
    if (!index) return false;
    const std::string_view word = names_unit ? trim(value.substr(colon + 1)) : last_word(header_[*index]);
    const auto unit = word == "1" ? kube::Quantity(1) : unit_of(measure, word);
    if (names_unit && !unit) return false;
    layout_.columns[target] = unit ? Column{*index, *unit, std::string(word)} : Column{*index};
    return true;
  }

  // runtime=END-START, where either name may hold dashes itself.
  bool map_difference(std::string_view value) {
    for (std::size_t dash = value.find('-'); dash != std::string_view::npos; dash = value.find('-', dash + 1)) {
      if (!map("end", trim(value.substr(0, dash))) || !map("start", trim(value.substr(dash + 1)))) continue;
      given_.insert({"start", "end"});
      return true;
    }
    return false;
  }

  [[nodiscard]] bool is_taken(std::size_t index) const {
    return std::ranges::any_of(layout_.columns, [index](const auto& entry) { return entry.second.index == index; });
  }

  [[nodiscard]] std::optional<Column> match(const Target& target, std::string_view name, std::size_t index) const {
    const std::string_view folded = folded_[index];
    if (!folded.starts_with(name) || is_taken(index)) return std::nullopt;
    const std::string_view word = folded.substr(name.size());
    if (word.empty() || (target.measure == Measure::kTime && word == "utc")) return Column{index};
    // Letter case is lost here: thousandths of cpu, or millions of bytes. Beside a count of GPUs, `gpu_milli` and
    // `gpu_gb` are something else.
    const std::string unit_name(word == "m" && target.name == "memory" ? "M" : word);
    const auto unit = target.name == "nvidia.com/gpu" ? std::nullopt : unit_of(target.measure, unit_name);
    return unit ? std::optional(Column{index, *unit, unit_name}) : std::nullopt;
  }

  void recognise(const Target& target) {
    for (const absl::string_view name : absl::StrSplit(target.headers, ' ')) {
      std::optional<Column> found;
      for (std::size_t index = 0; index < header_.size(); ++index) {
        const auto column = match(target, {name.data(), name.size()}, index);
        if (column && found) {
          if (target.name == "wait") return;  // It is only shown, so a trace can do without it.
          layout_.problems.push_back(
              absl::StrFormat("both %s and %s could hold %s; rename one, or choose with %s=COLUMN",
                              quote(header_[found->index]), quote(header_[index]), target.name, target.name));
          break;
        }
        if (column) found = column;
      }
      if (!found) continue;
      layout_.columns.emplace(target.name, *found);
      return;
    }
  }

  // A header such as `example.com/tpu` can only be a resource.
  void recognise_qualified_resources() {
    constexpr std::size_t kMostResources = 256;
    for (std::size_t index = 0; index < header_.size() && layout_.columns.size() < kMostResources; ++index) {
      const std::string name = lower_case(header_[index]);
      const std::size_t slash = name.find('/');
      const bool qualified = slash != std::string::npos && name.find('.') < slash && kube::is_label_key(name);
      if (qualified && !given_.contains(name) && !is_taken(index)) layout_.columns.emplace(name, Column{index});
    }
  }

  std::span<const std::string> header_;
  std::vector<std::string> folded_;
  std::set<std::string, std::less<>> given_;
  Layout layout_;
};

}  // namespace

std::string fold_header(std::string_view header) {
  std::string folded = lower_case(header.substr(0, 256));
  std::erase_if(folded, [](unsigned char c) { return c < 0x80 && !absl::ascii_isalnum(c); });
  return folded;
}

bool holds_text(std::string_view target) { return measure_of(target) == Measure::kText; }

bool is_trace_field(std::string_view target) { return measure_of(target) != Measure::kResource; }

bool apply_units_row(Layout& layout, std::span<const std::string> cells) {
  const auto has_figure = [](const std::string& cell) { return cell.find_first_of("0123456789") != std::string::npos; };
  if (std::ranges::any_of(cells, has_figure)) return false;
  auto columns = layout.columns;
  bool any = false;
  for (auto& [target, column] : columns) {
    std::string word = column.index < cells.size() ? cells[column.index] : "";
    std::erase_if(word, [](char c) { return c == '(' || c == ')' || c == '[' || c == ']'; });
    if (is_missing(word) || measure_of(target) < Measure::kTime) continue;
    const auto unit = unit_of(measure_of(target), word);
    if (!unit) return false;
    if (column.unit_name.empty()) column = {column.index, *unit, word};
    any = true;
  }
  if (any) layout.columns = std::move(columns);
  return any;
}

Layout lay_out(std::span<const std::string> header, std::span<const std::string> mappings) {
  LayoutMaker maker(header);
  for (const std::string& mapping : mappings) maker.apply(mapping);
  return std::move(maker).finish();
}

}  // namespace allot::cli::detail
