// The figures of every node, and the forms in which `tree` prints them.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <optional>
#include <vector>

#include "allot/quota/node.hpp"

#include "engine.hpp"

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

/// Why a node admits nothing, or empty.
[[nodiscard]] std::string_view trouble_of(const allot::Node& node);

void print_tree_text(const Survey& nodes, std::ostream& out);
void print_tree_json(const Survey& nodes, std::ostream& out);
void print_tree_dot(const Survey& nodes, std::ostream& out);
void print_tree_mermaid(const Survey& nodes, std::ostream& out);

}  // namespace allot::cli
