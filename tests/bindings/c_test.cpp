// The C interface from C++, where the sanitizers see it. bindings_test.py has the decisions.
#include <array>
#include <fstream>
#include <random>
#include <sstream>
#include <string>

#include <doctest/doctest.h>

#include "allot/c/allot.h"

#include "fuzz/c_target.hpp"

namespace allot::test {
namespace {

std::string message_of(allot_error* error) {
  const std::string text = error == nullptr ? "" : std::to_string(error->code) + ' ' + error->message;
  allot_free(error);
  return text;
}

struct Handle {
  Handle() { REQUIRE(message_of(allot_create(nullptr, &cluster)) == ""); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { allot_destroy(cluster); }

  [[nodiscard]] std::string apply(const std::string& text) const {
    return message_of(allot_apply(cluster, text.data(), text.size(), 0));
  }
  [[nodiscard]] std::string saved() const {
    char* text = nullptr;
    REQUIRE(message_of(allot_save(cluster, &text)) == "");
    std::string copy = text;
    allot_free(text);
    return copy;
  }

  allot_cluster* cluster = nullptr;
};

std::string bytes_in(const char* path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

std::string load_fault(const std::string& saved) {
  allot_cluster* cluster = nullptr;
  const std::string fault = message_of(allot_load(saved.data(), saved.size(), &cluster));
  CHECK(fault.empty() == (cluster != nullptr));
  allot_destroy(cluster);
  return fault;
}

std::string local_queue_text(const std::string& name, const std::string& target) {
  return "---\napiVersion: kueue.x-k8s.io/v1beta2\nkind: LocalQueue\nmetadata: {name: " + name + "}\nspec: {" + target +
         "}\n";
}

}  // namespace

TEST_CASE("the C interface answers a null with an error") {
  const Handle handle;
  allot_cluster* const cluster = handle.cluster;
  allot_cluster* other = nullptr;
  const allot_outcome* outcome = nullptr;
  const allot_news news{sizeof news, ALLOT_SUCCEEDED, 0, nullptr, nullptr};
  char* text = nullptr;
  std::int64_t when = 0;
  for (allot_error* error : {allot_create(nullptr, nullptr),
                             allot_clone(nullptr, &other),
                             allot_clone(cluster, nullptr),
                             allot_apply(nullptr, "", 0, 0),
                             allot_apply(cluster, nullptr, 1, 0),
                             allot_erase(cluster, nullptr, 1, 0),
                             allot_submit(cluster, nullptr, 0),
                             allot_report(cluster, nullptr, 0),
                             allot_report(cluster, &news, 0),
                             allot_run(nullptr, 0, 0, &outcome),
                             allot_run(cluster, 0, 0, nullptr),
                             allot_next_timer(nullptr, &when),
                             allot_next_timer(cluster, nullptr),
                             allot_status(cluster, nullptr, &text),
                             allot_status(cluster, "a", nullptr),
                             allot_explain(cluster, nullptr, &text),
                             allot_decide(cluster, nullptr, &text),
                             allot_earliest_start(cluster, nullptr, &text),
                             allot_save(nullptr, &text),
                             allot_save(cluster, nullptr),
                             allot_load(nullptr, 1, &other),
                             allot_load("", 0, nullptr)}) {
    CHECK(message_of(error).ends_with(": is null"));
  }
  allot_destroy(nullptr);
  CHECK(allot_abi_version() == 1);
}

TEST_CASE("a struct may be larger than the library's, but not smaller, and not ask for more") {
  struct Later {
    allot_pod_set known{};
    std::int64_t novelty = 0;
  };
  const Handle handle;
  std::array<Later, 2> pods{};
  for (Later& one : pods) one.known.size = sizeof one;
  pods[1].known.name = "other";
  allot_job job{sizeof job, nullptr, "a", "q", &pods[0].known, pods.size(), 0, 0, 0, nullptr};
  CHECK(message_of(allot_submit(handle.cluster, &job, 0)) == "");
  CHECK(handle.saved().find("other") != std::string::npos);
  pods[1].novelty = 1;
  CHECK(message_of(allot_submit(handle.cluster, &job, 0)).find("does not have") != std::string::npos);
  job.size = 8;
  CHECK(message_of(allot_submit(handle.cluster, &job, 0)).starts_with("0 job: has the size 8"));
}

TEST_CASE("objects are applied all or not at all, and a refusal names its line") {
  const Handle handle;
  REQUIRE(handle.apply(local_queue_text("a", "clusterQueue: x")) == "");
  const std::string before = handle.saved();
  const std::string sound = local_queue_text("b", "clusterQueue: x");
  CHECK(handle.apply(sound + local_queue_text("a", "clusterQueue: z"))
            .starts_with("3 objects:10: spec.clusterQueue: cannot"));
  CHECK(handle.apply(sound + local_queue_text("c", "clusterQeue: x")).starts_with("0 objects:10: spec.clusterQeue"));
  CHECK(handle.apply(R"({"kind": "Job")").starts_with("0 objects:1: invalid JSON"));
  for (const char* text : {R"({"kind": })", R"({"a": 1})", "{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQeue}"}) {
    CHECK(handle.apply(text).starts_with("0 objects:1: "));
  }
  CHECK(handle.apply("{apiVersion: v1, kind: Service, metadata: {name: unrelated}}") == "");
  CHECK(message_of(allot_apply(handle.cluster, nullptr, 0, 0)) == "");
  CHECK(handle.saved() == before);
  CHECK(handle.apply(local_queue_text("b", "clusterQueue: z")) == "");
}

TEST_CASE("bad options, and nonsense under a right checksum, are refused") {
  allot_cluster* cluster = nullptr;
  for (const char* options :
       {"{", "[]", R"({"improve": })", R"({"improve": "all"})", R"({"improve": ["x"]})", R"({"maxCycles": 0})"}) {
    CHECK(message_of(allot_create(options, &cluster)).starts_with("0 "));
  }
  CHECK(cluster == nullptr);
  CHECK(load_fault(fuzz::sealed(R"({"allot": 1)") + '\n') == "");
  CHECK(load_fault(fuzz::sealed(R"({"allot": 2)")) == "0 saved: is from a later release");
  for (const char* body : {"", "{", R"({"allot": 1, "now": -1)", R"({"allot": 1, "workloads": [{}])"}) {
    CHECK(load_fault(fuzz::sealed(body)).starts_with("0 "));
  }
}

TEST_CASE("a saved text that is cut short, or has a flipped bit, does not load") {
  const Handle handle;
  REQUIRE(handle.apply(local_queue_text("a", "clusterQueue: x")) == "");
  const std::string saved = handle.saved();
  CHECK(load_fault(saved) == "");
  for (std::size_t at = 0; at < saved.size(); ++at) {
    std::string flipped = saved;
    flipped[at] ^= 1;
    CHECK(load_fault(flipped).starts_with("0 saved: is damaged"));
    CHECK(load_fault(saved.substr(0, at)).starts_with("0 saved: is damaged"));
  }
}

TEST_CASE("a saved text of version 1 stays readable") {
  const std::string saved = bytes_in(ALLOT_TEST_DATA "/../bindings/saved_v1.json");
  Handle handle;
  allot_destroy(handle.cluster);
  REQUIRE(message_of(allot_load(saved.data(), saved.size(), &handle.cluster)) == "");
  char* status = nullptr;
  REQUIRE(message_of(allot_status(handle.cluster, "default/train", &status)) == "");
  CHECK(std::string(status).find(R"("state": "admitted", "clusterQueue": "vision")") != std::string::npos);
  allot_free(status);
  std::int64_t deadline = 0;
  CHECK(message_of(allot_next_timer(handle.cluster, &deadline)) == "");
  CHECK(deadline == 660);
}

TEST_CASE("the fuzz target of the C interface accepts its seed, and keeps its promises when that is damaged") {
  const std::string seed = bytes_in(ALLOT_TEST_DATA "/../fuzz/seeds/c/calls");
  REQUIRE(!seed.empty());
  CHECK(fuzz::c_interface(seed));
  std::minstd_rand random(1);
  for (int round = 0; round < 40; ++round) {
    std::string text = seed;
    for (int slip = 0; slip < 4; ++slip) text[random() % text.size()] = "0123456789\xfe\xff"[random() % 12];
    CAPTURE(text);
    CHECK_NOTHROW(fuzz::c_interface(text));
  }
}

}  // namespace allot::test
