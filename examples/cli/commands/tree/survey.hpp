// The figures of every node, and the forms in which `tree` prints them.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <optional>
#include <vector>

#include "allot/analysis/reason_words.hpp"
#include "allot/quota/node.hpp"

#include "engine.hpp"
#include "output/json_writer.hpp"

namespace allot::cli {

struct SurveyedQuota : QuotaFigures {
  Amount lent = 0;  ///< Of its idle quota, what others use.
};

struct SurveyedNode {
  allot::Node node;
  std::optional<std::size_t> parent{};  ///< Its position in the survey.
  bool last_child = true;
  std::size_t running = 0;  ///< In its subtree, like the next.
  std::size_t pending = 0;
  std::vector<SurveyedQuota> quotas{};
};

/// Each node before its children. It refers to the scheduler.
using Survey = std::vector<SurveyedNode>;

[[nodiscard]] Survey survey(const KubeScheduler& scheduler);

/// The node at `position`, with those above and below it.
[[nodiscard]] Survey branch_of(const Survey& nodes, std::size_t position);

/// Why a node admits nothing.
struct Trouble {
  std::string_view code{};  ///< Empty if there is none.
  ReasonWords words{};
};
[[nodiscard]] Trouble trouble_of(const allot::Node& node);

void print_tree_text(const Survey& nodes, std::ostream& out);
void write_nodes(JsonWriter& json, const Survey& nodes);
void print_tree_dot(const Survey& nodes, std::ostream& out);
void print_tree_mermaid(const Survey& nodes, std::ostream& out);

}  // namespace allot::cli
