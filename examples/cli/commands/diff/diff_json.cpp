// `allot diff -o json`. docs/diff.md lists the fields; they may be added to, but never changed.
#include "commands/diff/report.hpp"
#include "output/format.hpp"
#include "output/json_writer.hpp"
#include "output/names.hpp"
#include "waves/caveats.hpp"

namespace allot::cli {
namespace {

class DiffWriter {
 public:
  DiffWriter(const DiffReport& report, std::ostream& out) : report_(report), json_(out) {}

  void write() {
    const Difference<kube::Domain>& found = report_.difference;
    json_.object([&] {
      json_.field("summary", closing_line(report_)).field("undecided", found.undecided);
      write_caveats(json_, report_.caveats);
      list("configuration", report_.configuration);
      list("objects", report_.objects);
      list("evicted", found.evicted);
      json_.field("lostHours", lost_hours(report_));
      list("stranded", found.stranded);
      list("overQuota", found.over_quota);
      json_.field("loop", found.loop).field("calmed", found.calmed);
      list("started", found.started);
      list("waiting", found.waiting);
    });
  }

 private:
  void list(std::string_view name, const auto& items) {
    json_.objects(name, items, [this](const auto& item) { this->fields(item); });
  }
  void amount(std::string_view name, std::string_view resource, std::optional<Amount> value) {
    if (value) json_.key(name).literal(format_number(resource, *value));
  }
  void subject(const auto& entry) {
    json_.field("workload", entry.workload).field("owner", report_.runner.owner(entry.workload));
    json_.field_unless_empty("clusterQueue", entry.queue);
  }

  void fields(const FieldChange& change) {
    json_.field("field", change.field).field_unless_empty("from", change.from).field_unless_empty("to", change.to);
  }

  void fields(const QuotaChange& change) {
    json_.field("flavor", change.flavor).field("resource", change.resource);
    const auto side = [&](std::string_view name, const std::optional<Quota>& quota) {
      if (!quota) return;
      json_.key(name).object([&] {
        amount("nominalQuota", change.resource, quota->nominal);
        amount("borrowingLimit", change.resource, quota->borrowing_limit);
        amount("lendingLimit", change.resource, quota->lending_limit);
      });
    };
    side("from", change.from);
    side("to", change.to);
    amount("used", change.resource, change.used);
  }

  void fields(const ObjectReport& entry) {
    write_name(json_, entry.object);
    json_.field("change", to_string(entry.kind));
    if (entry.lingers) json_.field("lingers", true);
    list("quotas", entry.quotas);
    list("fields", entry.fields);
  }

  void fields(const Charge& charge) {
    json_.field("flavor", charge.flavor).field("resource", charge.resource);
    amount("amount", charge.resource, charge.amount);
  }

  void fields(const Loss<kube::Domain>& loss) {
    subject(loss);
    json_.field("reason", loss.eviction ? to_string(*loss.eviction) : "Recreated").field("message", why_evicted(loss));
    if (loss.eviction && loss.eviction->preemption) json_.field("preemption", to_string(*loss.eviction->preemption));
    if (loss.by) json_.field("by", *loss.by);
    json_.field("lostSeconds", loss.ran.count()).field("restarts", loss.restarts);
    list("charges", loss.charges);
  }

  void fields(const Stranded<kube::Domain>& stranded) {
    subject(stranded);
    json_.field("cause", to_string(stranded.cause)).field("message", why_stranded(report_, stranded));
    json_.field("running", stranded.running);
  }

  void fields(const Overuse& overuse) {
    write_name(json_, overuse.node);
    json_.field("flavor", overuse.flavor).field("resource", overuse.resource);
    amount("used", overuse.resource, overuse.used);
    amount("limit", overuse.resource, overuse.limit);
  }

  void fields(const Gain<kube::Domain>& start) {
    subject(start);
    json_.field("state", to_string(start.admitted ? Phase::kAdmitted : Phase::kReserved));
    list("charges", start.charges);
  }

  void fields(const Newcomer<kube::Domain>& newcomer) {
    subject(newcomer);
    json_.field("reason", to_string(newcomer.reason)).field("message", with_way_out(newcomer.reason));
  }

  const DiffReport& report_;
  JsonWriter json_;
};

}  // namespace

void print_diff_json(const DiffReport& report, std::ostream& out) { DiffWriter(report, out).write(); }

}  // namespace allot::cli
