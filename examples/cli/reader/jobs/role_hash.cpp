// The name of a pod's role, which orders the pod sets of its group: docs/rules/job-types.md 4.2.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "reader/jobs/parts.hpp"

namespace allot::cli::detail {
namespace {

// SHA-256 (FIPS 180-4). Its constants are the first bits of the fractions of the primes' square and cube roots.
struct Sha256 {
  std::array<std::uint32_t, 8> state{};
  std::array<std::uint32_t, 64> rounds{};

  Sha256() {
    const auto fraction = [](double root) { return static_cast<std::uint32_t>(std::ldexp(std::fmod(root, 1), 32)); };
    std::size_t found = 0;
    for (int number = 2; found < rounds.size(); ++number) {
      int divisor = 2;
      while (number % divisor != 0) ++divisor;
      if (divisor != number) continue;
      if (found < state.size()) state[found] = fraction(std::sqrt(number));
      rounds[found++] = fraction(std::cbrt(number));
    }
  }

  void add_block(std::string_view block) {
    using std::rotr;
    std::array<std::uint32_t, 64> words{};
    for (std::size_t i = 0; i < block.size(); ++i)
      words[i / 4] = words[i / 4] << 8U | static_cast<unsigned char>(block[i]);
    for (std::size_t i = 16; i < words.size(); ++i) {
      const std::uint32_t x = words[i - 15];
      const std::uint32_t y = words[i - 2];
      words[i] =
          words[i - 16] + (rotr(x, 7) ^ rotr(x, 18) ^ x >> 3U) + words[i - 7] + (rotr(y, 17) ^ rotr(y, 19) ^ y >> 10U);
    }
    std::array<std::uint32_t, 8> mixed = state;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const auto [a, b, c, d, e, f, g, h] = mixed;
      const std::uint32_t first =
          h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + rounds[i] + words[i];
      const std::uint32_t second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      mixed = {first + second, a, b, c, d + first, e, f, g};
    }
    for (std::size_t i = 0; i < state.size(); ++i) state[i] += mixed[i];
  }
};

std::string sha256_prefix(std::string message) {
  static const Sha256 fresh;
  const std::uint64_t bits = message.size() * 8;
  message.push_back('\x80');
  message.resize((message.size() + 7) / 64 * 64 + 56);
  for (int shift = 56; shift >= 0; shift -= 8) message.push_back(static_cast<char>(bits >> shift));
  Sha256 digest = fresh;
  for (std::size_t at = 0; at < message.size(); at += 64) digest.add_block(std::string_view(message).substr(at, 64));
  return absl::StrFormat("%08x", digest.state[0]);
}

// The order in which Kubernetes writes the fields of the structs that a role has.
constexpr auto kFieldOrder = std::to_array<std::string_view>({"name",
                                                              "hostPort",
                                                              "containerPort",
                                                              "protocol",
                                                              "hostIP",
                                                              "resourceClaimName",
                                                              "resourceClaimTemplateName",
                                                              "nodeAffinity",
                                                              "podAffinity",
                                                              "podAntiAffinity",
                                                              "requiredDuringSchedulingIgnoredDuringExecution",
                                                              "preferredDuringSchedulingIgnoredDuringExecution",
                                                              "weight",
                                                              "preference",
                                                              "podAffinityTerm",
                                                              "matchLabels",
                                                              "matchExpressions",
                                                              "matchFields",
                                                              "key",
                                                              "operator",
                                                              "value",
                                                              "values",
                                                              "effect",
                                                              "tolerationSeconds",
                                                              "labelSelector",
                                                              "namespaces",
                                                              "topologyKey",
                                                              "namespaceSelector",
                                                              "matchLabelKeys",
                                                              "mismatchLabelKeys"});
constexpr auto kSpreadOrder =
    std::to_array<std::string_view>({"maxSkew", "topologyKey", "whenUnsatisfiable", "labelSelector", "minDomains",
                                     "nodeAffinityPolicy", "nodeTaintsPolicy", "matchLabelKeys"});

std::string api_json(Node node, std::span<const std::string_view> order = kFieldOrder) {
  std::vector<std::string> parts;
  if (node.is_list()) {
    for (const Node item : node) parts.push_back(api_json(item, order));
    return parts.empty() ? "null" : absl::StrFormat("[%s]", absl::StrJoin(parts, ","));
  }
  if (!node.is_map()) return node ? to_json(node) : "null";
  const bool labels = node.key() == "matchLabels" || node.key() == "nodeSelector";
  std::vector<Node> members;
  for (const Node member : node) members.push_back(member);
  std::ranges::sort(members, {}, [&](Node member) {
    return std::pair(labels ? 0 : std::ranges::find(order, member.key()) - order.begin(), member.key());
  });
  for (const Node member : members) {
    const std::string value = api_json(member);
    if (labels || (value != "null" && value != R"("")"))
      parts.push_back(absl::StrFormat(R"("%s":%s)", member.key(), value));
  }
  return labels && parts.empty() ? "null" : absl::StrFormat("{%s}", absl::StrJoin(parts, ","));
}

std::string quantities_json(const kube::ResourceList& list) {
  std::vector<std::string> parts;
  parts.reserve(list.size());
  for (const auto& [name, quantity] : list) parts.push_back(absl::StrFormat(R"("%s":"%s")", name, to_string(quantity)));
  return parts.empty() ? "null" : absl::StrFormat("{%s}", absl::StrJoin(parts, ","));
}

std::string containers_json(Node written, const std::vector<kube::Container>& containers) {
  std::vector<std::string> parts;
  for (const Node container : written) {
    if (parts.size() == containers.size()) break;
    parts.push_back(absl::StrFormat(R"({"ports":%s,"resources":{"requests":%s}})", api_json(container["ports"]),
                                    quantities_json(containers[parts.size()].resources.requests)));
  }
  return parts.empty() ? "null" : absl::StrFormat("[%s]", absl::StrJoin(parts, ","));
}

}  // namespace

std::string role_hash(Node spec, const kube::PodSpec& pod) {
  const std::string resources =
      pod.resources ? absl::StrFormat(R"("resources":%s,)", quantities_json(pod.resources->requests)) : "";
  return sha256_prefix(absl::StrFormat(
      R"({"spec":{"affinity":%s,"containers":%s,"initContainers":%s,"nodeSelector":%s,"overhead":%s,"priority":%s,)"
      R"("resourceClaims":%s,%s"runtimeClassName":%s,"tolerations":%s,"topologySpreadConstraints":%s}})",
      api_json(spec["affinity"]), containers_json(spec["containers"], pod.containers),
      containers_json(spec["initContainers"], pod.init_containers), api_json(spec["nodeSelector"]),
      quantities_json(pod.overhead), api_json(spec["priority"]), api_json(spec["resourceClaims"]), resources,
      api_json(spec["runtimeClassName"]), api_json(spec["tolerations"]),
      api_json(spec["topologySpreadConstraints"], kSpreadOrder)));
}

}  // namespace allot::cli::detail
