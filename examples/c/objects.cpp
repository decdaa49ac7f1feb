// Options and Kubernetes objects, from text.
#include <algorithm>
#include <vector>

#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "improvements.hpp"
#include "reader/manifest/manifest.hpp"
#include "reader/text/text.hpp"
#include "session.hpp"

namespace allot::c {
namespace {

Improvements read_improvements(cli::Node list) {
  if (!list) return {};
  if (!list.is_list()) refuse("options.improve", "is no list; expected the words of allot --improve");
  std::vector<std::string> words;
  for (const cli::Node word : list) words.emplace_back(word.text());
  const Result<Improvements> improvements = cli::parse_improvements(words);
  if (!improvements) refuse("options.improve", improvements.error().message);
  return *improvements;
}

Settings read_settings(std::string_view text) {
  const cli::Document document = cli::parse_document(text, "options");
  // What is no JSON can still be YAML, and mean something else.
  if (!text.empty() && !nlohmann::json::accept(text)) refuse("options", "is no valid JSON");
  const cli::Node options = document.root();
  if (options && !options.is_map()) refuse("options", "is no JSON object");
  Settings settings{.json = cli::to_json(options)};
  for (const cli::Node option : options) {
    if (option.key() == "improve") {
      settings.improvements = read_improvements(option);
    } else if (option.key() == "checksReady" && option.boolean()) {
      settings.settle.checks_ready = option.boolean() == true;
    } else if (option.key() == "maxCycles" && option.integer() > 0) {
      settings.settle.max_cycles = static_cast<std::size_t>(option.integer().value_or(1));
    } else {
      refuse("options", absl::StrFormat(
                            "has %s: %s; expected improve (a list), checksReady (true or false) or maxCycles (above 0)",
                            cli::quote(option.key()), cli::quote(option.text())));
    }
  }
  return settings;
}

std::string identity_of(const cli::Manifest& manifest) {
  const kube::ObjectMeta* const metadata = kube::metadata_of(manifest.object);
  if (metadata != nullptr && metadata->name.empty()) {
    refuse("", to_string(manifest.source.diagnose(cli::Severity::kError, "", "metadata.name",
                                                  "is missing; only an API server can generate one")));
  }
  return absl::StrFormat("%s %s", cli::kind_of(manifest.object), metadata != nullptr ? kube::key_of(*metadata) : "");
}

/// Each object once, as it is given last.
struct Batch {
  struct Entry {
    std::string identity;
    cli::Source source;
    std::shared_ptr<const std::string> json;
  };

  std::vector<kube::Change> changes;
  std::vector<Entry> entries;  // By `Change::origin`.
};

/// There is no place for a warning, so what would make a decision wrong is refused.
void refuse_faults(const cli::Diagnostics& diagnostics) {
  const auto misleads = [](const cli::Diagnostic& one) {
    return one.severity == cli::Severity::kError || one.code == cli::code::kCutShort ||
           one.code == cli::code::kNotModelled || one.code == cli::code::kUnknownKind;
  };
  const auto fault = std::ranges::find_if(diagnostics.all(), misleads);
  if (fault == diagnostics.all().end()) return;
  cli::Diagnostic error = *fault;
  error.severity = cli::Severity::kError;
  refuse("", to_string(error), error.code == cli::code::kLimit ? ErrorCode::kLimit : ErrorCode::kInvalid);
}

Batch read_batch(std::string_view text, const Improvements& improvements, Applying how) {
  Batch batch;
  std::map<std::string, kube::Origin> places;
  cli::Diagnostics diagnostics;
  cli::ManifestReader reader(diagnostics,
                             {.improvements = improvements, .strict = how == Applying::kApply, .keep_json = true});
  reader.read(cli::Input::from_text("objects", text), [&](cli::Manifest&& manifest) {
    if (auto* configuration = std::get_if<kube::Configuration>(&manifest.object))
      configuration->improvements = improvements;
    const auto [place, fresh] = places.try_emplace(identity_of(manifest), static_cast<kube::Origin>(places.size()));
    batch.changes.resize(places.size());
    batch.entries.resize(places.size());
    batch.changes[place->second] = {.object = kube::PackedObject(manifest.object),
                                    .erased = how == Applying::kErase || manifest.change == cli::Change::kDeleted,
                                    .origin = place->second};
    batch.entries[place->second] = {place->first, std::move(manifest.source),
                                    std::make_shared<const std::string>(std::move(manifest.json))};
  });
  refuse_faults(diagnostics);
  return batch;
}

void apply_batch(kube::Cluster& cluster, const Batch& batch, Time now) {
  for (const kube::Notice& notice : cluster.apply(batch.changes, now)) {
    if (!notice.refused()) continue;
    // A notice can also be about an object of an earlier call, whose origin means nothing here.
    const cli::Source source =
        notice.origin < batch.entries.size() ? batch.entries[notice.origin].source : cli::Source();
    const auto& [code, path, message] = notice.error;
    refuse("", to_string(source.diagnose(cli::Severity::kError, "", path, message)), code);
  }
}

}  // namespace

Session open_session(std::string_view options) {
  Settings settings = read_settings(options);
  kube::Cluster cluster(kube::Configuration{.improvements = settings.improvements});
  return {.settings = std::move(settings), .cluster = std::move(cluster)};
}

void apply_objects(Session& session, std::string_view text, Applying how, Time now) {
  const Batch batch = read_batch(text, session.settings.improvements, how);
  if (batch.changes.size() <= 1 || how == Applying::kLoad) {
    apply_batch(session.cluster, batch, now);
  } else {
    kube::Cluster trial = session.cluster;
    apply_batch(trial, batch, now);
    session.cluster = std::move(trial);
  }
  ++session.batches;
  for (const kube::Change& change : batch.changes) {
    const Batch::Entry& entry = batch.entries[change.origin];
    if (change.erased) {
      session.objects.erase(entry.identity);
    } else {
      session.objects.try_emplace(entry.identity, AppliedObject{.batch = session.batches}).first->second.json =
          entry.json;
    }
  }
}

}  // namespace allot::c
