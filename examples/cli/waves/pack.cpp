#include "waves/pack.hpp"

#include <algorithm>
#include <array>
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
                                kube::Admission, kube::RequeueState, kube::JobSetStatus, kube::PodResourceClaim,
                                CheckRule, PodSetCount>) {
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
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m] = object;
    visit(a, b, c, d, e, f, g, h, i, j, k, l, m);
  } else {
    static_assert(sizeof(T) == 0, "list this struct above");
  }
}

class Packer {
 public:
  void operator()(const auto&... values) { (write(values), ...); }

  [[nodiscard]] std::string_view copy_to(std::pmr::memory_resource& arena) const {
    auto* const copy = static_cast<char*>(arena.allocate(spilled_.size() + used_, 1));
    return {copy, std::copy_n(buffer_.data(), used_, std::ranges::copy(spilled_, copy).out)};
  }

 private:
  [[gnu::noinline]] void spill(std::string_view more) {
    spilled_.append(buffer_.data(), std::exchange(used_, 0)).append(more);
  }

  void write_bytes(std::string_view bytes) {
    if (bytes.size() > buffer_.size() - used_) return spill(bytes);
    allot::detail::copy_text(buffer_.data() + used_, bytes);
    used_ += bytes.size();
  }

  void write_number(std::uint64_t number) {
    constexpr std::size_t kLongest = 10;
    if (buffer_.size() - used_ < kLongest) spill({});
    std::size_t at = used_;
    for (; number >= 0x80; number >>= 7) buffer_[at++] = static_cast<char>(number | 0x80);
    buffer_[at] = static_cast<char>(number);
    used_ = at + 1;
  }

  void write(const std::string& text) {
    write_number(text.size());
    if (!text.empty()) write_bytes(text);
  }
  void write(const kube::Quantity& quantity) {
    write_bytes({reinterpret_cast<const char*>(&quantity), sizeof quantity});
  }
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

  std::size_t used_ = 0;
  std::string spilled_;
  std::array<char, 2048> buffer_;  // Most objects fit.
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : next_(bytes.data()) {}

  void operator()(auto&... values) { (read(values), ...); }

 private:
  [[gnu::always_inline]] std::string_view take(std::size_t size) { return {std::exchange(next_, next_ + size), size}; }

  [[gnu::always_inline]] std::uint64_t read_number() {
    std::uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(*next_++);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
  }

  // Most fields are empty, before and after.
  [[gnu::always_inline]] void read(std::string& text) {
    if (const std::size_t size = read_number(); size != 0 || !text.empty()) text = take(size);
  }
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
      if (const std::size_t size = read_number(); size != value.size()) value.resize(size);
      for (auto& item : value) read(item);
    }
  }

  const char* next_;
};

template <std::size_t kIndex = 1>
void unpack_kind(std::size_t index, Unpacker& unpacker, Object& object) {
  if constexpr (kIndex < std::variant_size_v<Object>) {
    index == kIndex ? unpacker(object.emplace<kIndex>()) : unpack_kind<kIndex + 1>(index, unpacker, object);
  }
}

}  // namespace

std::string_view pack(const Object& object, std::pmr::memory_resource& arena) {
  Packer packer;
  packer(static_cast<unsigned char>(object.index()));
  std::visit(
      [&]<class T>(const T& typed) {
        if constexpr (!std::is_same_v<T, kube::Configuration>) packer(typed);
      },
      object);
  return packer.copy_to(arena);
}

Object unpack(std::string_view bytes) {
  Object object(std::in_place_type<kube::Namespace>);
  Unpacker unpacker(bytes.substr(1));
  unpack_kind(static_cast<unsigned char>(bytes[0]), unpacker, object);
  return object;
}

void unpack(std::string_view bytes, kube::Workload& fresh) { Unpacker(bytes.substr(1))(fresh); }
void unpack(std::string_view bytes, kube::Job& fresh) { Unpacker(bytes.substr(1))(fresh); }
void unpack(std::string_view bytes, kube::JobSet& fresh) { Unpacker(bytes.substr(1))(fresh); }
void unpack(std::string_view bytes, kube::ObjectMeta& fresh) { Unpacker(bytes.substr(1))(fresh); }

}  // namespace allot::cli
