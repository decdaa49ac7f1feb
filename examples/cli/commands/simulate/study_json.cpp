#include "commands/simulate/study.hpp"
#include "improvements.hpp"
#include "output/format.hpp"
#include "output/json_writer.hpp"
#include "waves/caveats.hpp"

namespace allot::cli {
namespace {

void write_resource(JsonWriter& json, const ResourceReport& resource) {
  const double unit = resource.resource == "cpu" ? 1000 : 1;
  json.field("resource", resource.resource).key("nominal").literal(format_number(resource.resource, resource.nominal));
  json.key("utilisation");
  resource.utilisation ? json.value(*resource.utilisation) : json.null();
  json.field("usedSeconds", resource.used / unit).field("lostSeconds", resource.lost / unit);
  json.key("usage").array([&] {
    for (const double mean : resource.usage) json.value(mean / unit);
  });
}

void write_waits(JsonWriter& json, const Waits& waits) {
  json.object([&] {
    json.field("median", waits.median.count()).field("p95", waits.p95.count()).field("max", waits.max.count());
  });
}

void write_queue(JsonWriter& json, const StudyRun& run, const QueueReport& queue) {
  json.field_unless_empty("name", queue.name).field("jobs", queue.jobs).field("finished", queue.finished);
  json.field("timedOut", queue.timed_out).field("unfinished", queue.unfinished);
  json.field("neverStarted", queue.never_started).field("evictions", queue.evictions);
  json.field("loopEvictions", queue.loop_evictions).field("lostSeconds", queue.lost_runtime.count()).key("waitSeconds");
  if (queue.jobs == queue.never_started) {
    json.null();
  } else {
    write_waits(json, {queue.median_wait, queue.p95_wait, queue.max_wait});
  }
  if (const std::optional<Waits>& real = real_waits(run, queue)) write_waits(json.key("realWaitSeconds"), *real);
  json.objects("resources", queue.resources, [&](const ResourceReport& resource) { write_resource(json, resource); });
  json.field("backlog", queue.backlog);
}

void write_run(JsonWriter& json, const Trace& trace, const StudyRun& run) {
  const Simulation& simulation = run.simulation;
  const auto job = [&](std::size_t index) {
    json.field("name", trace.rows[index].name).field("line", trace.rows[index].line);
  };
  json.field("paths", run.options.paths).field("improvements", improvement_words(run.options.improvements));
  json.field("outcome", to_string(simulation.rest));
  write_caveats(json, run.caveats);
  json.field("seconds", (simulation.end - simulation.start).count()).field("stepSeconds", simulation.step.count());
  json.objects("queues", simulation.queues, [&](const QueueReport& queue) { write_queue(json, run, queue); });
  json.key("total").object([&] { write_queue(json, run, simulation.total); });
  json.objects("loop", simulation.loop, job);
  json.objects("stranded", simulation.stranded, [&](const StrandedArrival& stranded) {
    job(stranded.index);
    if (stranded.reason) json.field("reason", to_string(*stranded.reason));
  });
}

}  // namespace

void write_json(const Study& study, std::ostream& out) {
  JsonWriter json(out, 4);
  json.object([&] {
    json.key("trace").object([&] {
      json.field("file", study.file).field("jobs", study.trace.rows.size()).field("leftOut", study.trace.never_ran);
      json.field("mappings", study.trace.mappings).field("unusedColumns", study.trace.unused_columns);
    });
    json.field("periodSeconds", study.period.count());
    json.objects("runs", study.runs, [&](const StudyRun& run) { write_run(json, study.trace, run); });
  });
}

}  // namespace allot::cli
