// allot-vectors KIND: answers the recorded single decisions, one JSON line for each line of input.
#include <array>
#include <exception>
#include <iostream>
#include <map>
#include <string>
#include <string_view>

#include "case.hpp"

namespace allot::vectors {
namespace {

Json parse_op(Node in) {
  const Result<kube::Quantity> quantity = kube::Quantity::parse(in["text"].text());
  if (!quantity) return failure({{.path = "text"}});
  constexpr std::array kFormats{"DecimalSI", "BinarySI", "DecimalExponent"};
  const std::string nanos = quantity->nanos();
  Json out{{"format", kFormats.at(static_cast<std::size_t>(quantity->format()))}, {"nanos", nanos}};
  // Kubernetes misprints a multiple of 10^21 that has no suffix to take, so none is recorded.
  if (quantity->format() != kube::QuantityFormat::kDecimalSi || !nanos.ends_with(std::string(30, '0'))) {
    out["canonical"] = to_string(*quantity);
  }
  if (quantity->sign() >= 0) out.update({{"milli", quantity->to_amount("cpu")}, {"units", quantity->to_amount("gpu")}});
  return out;
}

Json format_op(Node in) {
  return {{"text", to_string(kube::Quantity::from_amount(in["resource"].text(), in["value"].integer().value()))}};
}

Json workload_update_op(Node in) {
  return verdict(
      kube::validate_update(decode<kube::Workload>(in["oldWorkload"]), decode<kube::Workload>(in["workload"])));
}

void answer_all() {
  const std::map<std::string_view, Json (*)(Node)> ops{
      {"parse", parse_op},
      {"format", format_op},
      {"create", create_op},
      {"start", pass_op},
      {"stop", pass_op},
      {"sync", pass_op},
      {"slices", pass_op},
      {"equivalent", equivalent_op},
      {"progress", progress_op},
      {"update", update_op},
      {"workload_update", workload_update_op},
      {"default", default_op},
      {"make", make_op},
      {"devices", devices_op},
      {"drift", drift_op},
      {"incremental", incremental_op},
      {"rounds", rounds_op},
      {"evict", evict_op},
      {"dispatch", dispatch_op},
      {"schedule", schedule_op},
  };
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const cli::Document document = cli::parse_document(line);
    const Node in = document.root()["in"];
    Json answer{{"name", document.root()["name"].text()}};
    try {
      answer["out"] = ops.at(in["op"].text())(in);
    } catch (const std::exception& problem) {
      answer["problem"] = problem.what();
    }
    std::cout << answer.dump() << '\n';
  }
}

}  // namespace
}  // namespace allot::vectors

int main(int argc, char** /*argv*/) try {
  if (argc != 2) {  // Each line names its own op, so the kind needs no reading.
    std::cerr << "usage: allot-vectors KIND < CASES.jsonl\n";
    return 2;
  }
  std::ios::sync_with_stdio(false);
  allot::vectors::answer_all();
  return 0;
} catch (const std::exception& problem) {
  std::cerr << "allot-vectors: " << problem.what() << '\n';
  return 2;
}
