#include "waves/pack.hpp"

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace allot::cli {
namespace {

template <class T, class... Types>
constexpr bool kIsOneOf = (std::is_same_v<std::remove_const_t<T>, Types> || ...);

// Structs by their number of fields. One that gains a field stops compiling here, and moves down a branch.
template <class T, class Visit>
void visit_fields(T& object, Visit& visit) {
  if constexpr (kIsOneOf<T, kube::Namespace>) {
    auto& [a] = object;
    visit(a);
  } else if constexpr (kIsOneOf<T, kube::LabelSelector, kube::Resources, kube::EnvVar, kube::NodeSelectorTerm,
                                kube::LimitRange, kube::RuntimeClass, kube::ResourceFlavor, kube::FlavorQuotas,
                                kube::ResourceGroup, kube::Cohort, kube::ClusterQueue, kube::LocalQueue,
                                kube::AdmissionCheckSpec, kube::SliceConstraint, kube::PriorityClassRef,
                                kube::Admission, kube::RequeueState, kube::JobSetStatus, CheckRule, PodSetCount>) {
    auto& [a, b] = object;
    visit(a, b);
  } else if constexpr (kIsOneOf<T, kube::Requirement, kube::Taint, kube::PodTemplate, kube::PriorityClass,
                                kube::CohortSpec, kube::LocalQueueSpec, kube::CheckParameters, kube::AdmissionCheck,
                                kube::WorkloadPriorityClass, kube::EvictionCount, kube::Workload, kube::Job,
                                kube::JobSetSpec, kube::JobSet, Fungibility>) {
    auto& [a, b, c] = object;
    visit(a, b, c);
  } else if constexpr (kIsOneOf<T, kube::ResourceFlavorSpec, kube::ResourceQuota, kube::ReplicatedJob, Preemption>) {
    auto& [a, b, c, d] = object;
    visit(a, b, c, d);
  } else if constexpr (kIsOneOf<T, kube::OwnerReference, kube::Condition, kube::Toleration, kube::LimitRangeItem,
                                kube::PodSet, kube::PodSetAssignment, kube::PodSetUpdate>) {
    auto& [a, b, c, d, e] = object;
    visit(a, b, c, d, e);
  } else if constexpr (kIsOneOf<T, kube::Container, kube::ReplicatedJobStatus>) {
    auto& [a, b, c, d, e, f] = object;
    visit(a, b, c, d, e, f);
  } else if constexpr (kIsOneOf<T, kube::WorkloadSpec, kube::AdmissionCheckState, kube::JobSpec>) {
    auto& [a, b, c, d, e, f, g] = object;
    visit(a, b, c, d, e, f, g);
  } else if constexpr (kIsOneOf<T, kube::WorkloadStatus, kube::JobStatus>) {
    auto& [a, b, c, d, e, f, g, h, i] = object;
    visit(a, b, c, d, e, f, g, h, i);
  } else if constexpr (kIsOneOf<T, kube::TopologyRequest>) {
    auto& [a, b, c, d, e, f, g, h, i, j] = object;
    visit(a, b, c, d, e, f, g, h, i, j);
  } else if constexpr (kIsOneOf<T, kube::ObjectMeta, kube::ClusterQueueSpec>) {
    auto& [a, b, c, d, e, f, g, h, i, j, k] = object;
    visit(a, b, c, d, e, f, g, h, i, j, k);
  } else if constexpr (kIsOneOf<T, kube::PodSpec>) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l] = object;
    visit(a, b, c, d, e, f, g, h, i, j, k, l);
  } else {
    static_assert(sizeof(T) == 0, "list this struct above");
  }
}

class Packer {
 public:
  explicit Packer(std::string& out) : out_(out) {}

  void operator()(const auto&... values) { (write(values), ...); }

 private:
  void write_number(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) out_ += static_cast<char>(number | 0x80);
    out_ += static_cast<char>(number);
  }

  void write(const std::string& text) {
    write_number(text.size());
    out_ += text;
  }
  void write(const kube::Quantity& quantity) { out_.append(reinterpret_cast<const char*>(&quantity), sizeof quantity); }
  void write(const Time& time) { write(time.time_since_epoch().count()); }
  template <class T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value) write(*value);
  }
  template <class T>
  void write(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      write_number(static_cast<std::uint64_t>(value));
    } else if constexpr (kIsOneOf<T, Labels, kube::ResourceList>) {
      write_number(value.size());
      for (const auto& [name, item] : value) (*this)(name, item);
    } else if constexpr (std::is_aggregate_v<T>) {
      visit_fields(value, *this);
    } else {
      write_number(value.size());
      for (const auto& item : value) write(item);
    }
  }

  std::string& out_;
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (read(values), ...); }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint64_t read_number() {
    std::uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1)[0]);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
  }

  void read(std::string& text) { text = take(read_number()); }
  void read(kube::Quantity& quantity) {
    static_assert(std::is_trivially_copyable_v<kube::Quantity>);
    std::memcpy(&quantity, take(sizeof quantity).data(), sizeof quantity);
  }
  void read(Time& time) { time = Time{Seconds{static_cast<std::int64_t>(read_number())}}; }
  template <class T>
  void read(std::optional<T>& value) {
    value.reset();
    if (read_number() != 0) read(value.emplace());
  }
  template <class T>
  void read(T& value) {
    if constexpr (std::is_scalar_v<T>) {
      value = static_cast<T>(read_number());
    } else if constexpr (kIsOneOf<T, Labels, kube::ResourceList>) {
      for (std::uint64_t left = read_number(); left > 0; --left) read(value[std::string(take(read_number()))]);
    } else if constexpr (std::is_aggregate_v<T>) {
      visit_fields(value, *this);
    } else {
      value.resize(read_number());
      for (auto& item : value) read(item);
    }
  }

  std::string_view rest_;
};

template <std::size_t kIndex = 1>
void unpack_kind(std::size_t index, Unpacker& unpacker, Object& object) {
  if constexpr (kIndex < std::variant_size_v<Object>) {
    index == kIndex ? unpacker(object.emplace<kIndex>()) : unpack_kind<kIndex + 1>(index, unpacker, object);
  }
}

}  // namespace

std::string pack(const Object& object) {
  constexpr std::size_t kUsualSize = 1000;
  std::string bytes(1, static_cast<char>(object.index()));
  bytes.reserve(kUsualSize);
  std::visit(
      [&]<class T>(const T& typed) {
        if constexpr (!std::is_same_v<T, kube::Configuration>) Packer{bytes}(typed);
      },
      object);
  bytes.shrink_to_fit();
  return bytes;
}

Object unpack(std::string_view bytes) {
  Object object(std::in_place_type<kube::Namespace>);
  Unpacker unpacker(bytes.substr(1));
  unpack_kind(static_cast<unsigned char>(bytes[0]), unpacker, object);
  return object;
}

}  // namespace allot::cli
