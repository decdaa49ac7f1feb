#include "reader/trace/trace.hpp"

#include "support.hpp"

namespace allot::test {
namespace {

// A row with its shape.
struct TracedJob {
  std::string name{};
  std::string queue{};
  Time submit{};
  Seconds runtime{};
  std::int32_t priority = 0;
  std::int32_t count = 1;
  Seconds time_limit{};
  std::vector<ResourceAmount> requests{};

  bool operator==(const TracedJob&) const = default;
};

struct TraceReading {
  cli::Diagnostics diagnostics;
  cli::Trace trace;

  explicit TraceReading(std::string_view text, std::vector<std::string> mappings = {})
      : trace(cli::read_trace(cli::Input::from_text("f", text), {std::move(mappings)}, diagnostics)) {}

  [[nodiscard]] TracedJob job(std::size_t index) const {
    INFO(to_string(diagnostics));
    REQUIRE(index < trace.rows.size());
    const cli::TraceRow& row = trace.rows[index];
    const cli::TraceShape& shape = trace.shapes.at(row.shape);
    return {row.name, shape.queue, row.submit, row.runtime, row.priority, shape.count, row.time_limit, shape.requests};
  }
  [[nodiscard]] TracedJob first() const { return job(0); }
};

constexpr Time kFebruaryThird{Seconds{1770129000}};  // 2026-02-03 14:30 UTC

}  // namespace

TEST_CASE("a table gives the same row however it was saved") {
  const TracedJob expected{"a", "q", Time{Seconds{1200}}, Seconds{90},
                           -5,  2,   Seconds{600},        {{"cpu", 1500}, {"memory", 1 << 29}}};
  const std::string header = "name,queue,submit,runtime,priority,count,limit,cpu,memory";
  const std::string row = "a,q,1200,90,-5,2,600,1.5,512Mi";
  const std::vector<std::string> texts{
      header + '\n' + row,
      header + "\r\n" + row + "\r\n",
      header + '\r' + row + '\r',
      "\"Job\nname\",queue,submit,\"Runtime\r\n(min)\",priority,count,limit,cpu,memory\n" +
          std::string("a,q,1200,1.5,-5,2,600,1.5,512Mi"),
      "\xef\xbb\xbf" + header + '\n' + row,
      "Jobs, all of them\n\n" + header + ",\n,,,\n" + row + ",\n\n# a note\n" + header + '\n',
      "```csv\n" + header + "\n,,,-,-,-,-,-,-\n" + row + "\n```\n",
      header + "\n,,min,h,,,,m,(GiB)\na,q,20,0.025,-5,2,600,1500,0.5",
      utf16(u"Job Name\tTeam\tSubmit Time\tDuration\tPrio\tPods\tTime "
            u"Limit\tCPUs\tMem\na\tq\t1200\t90\t-5\t2\t600\t1.5\t512 MiB"),
      std::string("sep=;\nNAME;QUEUE;SUBMIT;RUNTIME "
                  "(min);PRIORITY;COUNT;LIMIT;CPU;MEMORY_GIB\na;q;1.200;1,5;-5;2,0;600;1,5;0,5"),
      std::string("id|partition|arrival_ms|start|end|priority|replicas|timelimit|cpu_milli|memory_mib\n \"a\" | q |1 "
                  "200 000|1210|1300|−5|2|00:10:00|1.5e3|512")};
  for (const std::string& text : texts) {
    CAPTURE(text);
    const TraceReading reading(text);
    CHECK(reading.first() == expected);
    CHECK(reading.trace.rows.size() == 1);
    CHECK(summary(reading.diagnostics) == "");
  }
}

TEST_CASE("quotes hold delimiters, quotes and line ends") {
  const TraceReading reading("name,submit,runtime,cpu\n\"a,\"\"b\"\"\nc\",0,1,1\n,0,1,1");
  CHECK(reading.first().name == "a,\"b\"\nc");
  CHECK(reading.trace.rows.at(1).name == "job-2");
  CHECK(reading.trace.rows.at(1).line == 4);
}

TEST_CASE("a last row of totals is no job, though it sums the times too") {
  const TraceReading reading("name,submit,runtime,cpu\nsum,1,5,1\nb,2,5,1\nTotal,3,10,2\n");
  CHECK(reading.trace.rows.size() == 2);
  CHECK(summary(reading.diagnostics) == "4 ignored?");
}

TEST_CASE("dates are read in their common spellings") {
  for (const std::string date : {"2026-02-03T14:30:00Z",
                                 "2026-02-03 15:30:00.250+01:00",
                                 "2026-02-03 09:30 -0500",
                                 "2026/2/3 14:30",
                                 "20260203T143000Z",
                                 "03.02.2026 14:30",
                                 "3 Feb 2026 14:30 UTC",
                                 "03-Feb-26 14:30",
                                 "February 3rd, 2026 2:30 PM",
                                 "Tue Feb  3 14:30:00 2026",
                                 "2026-02-03T14:30:00",
                                 "2026-02-03T14:30:00,5Z",
                                 "2026-02-03 20:00 +5:30",
                                 "2026-02-03 15:30+1",
                                 "03FEB2026 14:30",
                                 "Tuesday, 3 Febr. 2026 at 2:30 p.m.",
                                 "14:30 3.2.26",
                                 "2026 Feb 3 14:30",
                                 "Tue, 03 Feb 2026 15:30:00 GMT+0100",
                                 "2026-02-04 0:30 am +10:00",
                                 "2026-02-03 14:29:60",
                                 "03/02/2026 14:30;1\n13/02/2026",
                                 "2/3/26 2:30 pm;1\n2/13/26"}) {
    CAPTURE(date);
    const TraceReading reading("submit;runtime\n" + date + ";1");
    CHECK(reading.first().submit == kFebruaryThird);
    CHECK(reading.trace.dated);
  }
  CHECK(TraceReading("submit,runtime\n03/02/2026 14:30,1", {"dates=dmy"}).first().submit == kFebruaryThird);
  CHECK(TraceReading("submit,runtime\n2026-02-03 12:30 AM,1").first().submit == kFebruaryThird - Seconds{14 * 3600});
  CHECK(TraceReading("submit,runtime\n46035.3333333,1", {"submit=submit:d"}).first().submit ==
        Time{Seconds{46035LL * 86400 + 8LL * 3600}});
}

TEST_CASE("durations are read in their common spellings") {
  for (const std::string duration : {"93600", "93599.2", "26h", "25h 60m", "1560 min", "26:00:00", "1-02:00:00",
                                     "1-02:00", "1 day, 2:00:00", "93,600.0"}) {
    CAPTURE(duration);
    CHECK(TraceReading("submit;runtime\n0;" + duration).first().runtime == Seconds{93600});
  }
  CHECK(TraceReading("submit,t\n0,1:30", {"runtime=t:min"}).first().runtime == Seconds{90});
  CHECK(TraceReading("submit,t\n0,1:30", {"runtime=t:h"}).first().runtime == Seconds{5400});
}

TEST_CASE("mappings choose columns and units, and rows that never ran are counted") {
  const TraceReading reading(
      "name,cpu_milli,ram,num_gpu,gpu_milli,a.io/"
      "tpu,qos,creation_time,t-end,t-start\np,500,2,1,460,4,LS,10,100,30\nnever,1,1,1,1,1,BE,11,50,\n",
      {"queue=QoS", "runtime=t-end-t-start", "memory=ram:Gi", "amd.com/gpu=num_gpu", "name="});
  CHECK(reading.first() ==
        TracedJob{.name = "job-1",
                  .queue = "LS",
                  .submit = Time{Seconds{10}},
                  .runtime = Seconds{70},
                  .requests = {{"a.io/tpu", 4}, {"amd.com/gpu", 1}, {"cpu", 500}, {"memory", Amount{2} << 30}}});
  CHECK(reading.trace.never_ran == 1);
  CHECK(summary(reading.diagnostics) == "3 ignored?");
  CHECK(reading.trace.unused_columns == std::vector<std::string>{"name", "gpu_milli"});
  CHECK(reading.trace.mappings.at(2) == "cpu=cpu_milli:milli");
}

TEST_CASE("the Standard Workload Format is recognised") {
  const std::string log =
      "; Computer: \"small\n  7  60 5 100 4 -1 -1 4 200 2048 1 3 9 -1 2 1 -1 -1\n8 70 -1 -1 -1 -1 -1 8 60 -1 5 4 2 -1 "
      "1 1 -1 -1\n"
      "9\t80 0 5 -1 -1 -1 16 -1 -1 1 1 1 -1 -1 -1 -1 -1\n9 80 0 2 16 -1 -1 16 -1 -1 2 1 1 -1 -1 -1 -1 -1\n";
  const TraceReading reading(log);
  CHECK(reading.first() == TracedJob{"7", "2", Time{Seconds{60}}, Seconds{100}, 0, 4, Seconds{200}, {{"cpu", 1000}}});
  REQUIRE(reading.trace.rows.size() == 2);
  CHECK(reading.job(1) == TracedJob{"9", "", Time{Seconds{80}}, Seconds{5}, 0, 16, {}, {{"cpu", 1000}}});
  CHECK(reading.trace.rows[1].line == 4);
  CHECK(reading.trace.rows[0].real_wait == Seconds{5});
  CHECK(reading.trace.never_ran == 1);
  const TracedJob mapped = TraceReading(log, {"queue=group", "memory=requested_memory_kib"}).first();
  CHECK(mapped.queue == "9");
  CHECK(mapped.requests.at(1) == ResourceAmount{"memory", 2 << 20});
}

TEST_CASE("Slurm's accounting gives a job for each allocation, with a pod for each node") {
  const auto job = [](const std::string& columns, const std::string& cells, std::vector<std::string> mappings = {}) {
    const TraceReading reading("JobID|Submit|Elapsed|" + columns + "\n7_1|0|01:00:00|" + cells + "\n7_1.0|0|00:00:01|" +
                                   cells + "\n6.batch|0|00:00:01|" + cells,
                               std::move(mappings));
    CHECK(reading.trace.rows.size() == 1);
    return std::pair(reading.first().count, reading.first().requests);
  };
  using Pods = std::pair<std::int32_t, std::vector<ResourceAmount>>;
  constexpr Amount kGi = 1 << 30;
  CHECK(job("AllocTRES", "cpu=8,gres/gpu:a100=4,gres/gpu=4,mem=1.50T,node=2") ==
        Pods{2, {{"cpu", 4000}, {"memory", 768 * kGi}, {"nvidia.com/gpu", 2}}});
  CHECK(job("AllocTRES", "cpu=3,gres/gpu:a=1,gres/gpu:b=1,node=2") == Pods{1, {{"cpu", 3000}, {"nvidia.com/gpu", 2}}});
  CHECK(job("AllocTRES|ReqTRES", "|cpu=1,mem=1024") == Pods{1, {{"cpu", 1000}, {"memory", kGi}}});
  CHECK(job("NCPUS|NNodes|ReqMem", "4|2|2Gc") == Pods{2, {{"cpu", 2000}, {"memory", 4 * kGi}}});
  CHECK(job("NCPUS|NNodes|ReqMem", "4|2|2Gn") == Pods{2, {{"cpu", 2000}, {"memory", 2 * kGi}}});
  CHECK(job("NCPUS|NNodes", "4|2", {"cpu=NCPUS"}) == Pods{1, {{"cpu", 4000}}});
  CHECK(job("AllocTRES", "cpu=2,gres/gpu=2,node=2", {"amd.com/gpu=tres_gpu", "cpu="}) == Pods{2, {{"amd.com/gpu", 1}}});
  CHECK(TraceReading("JobID|Submit|ElapsedRaw|TimelimitRaw|NCPUS\n1|0|5|2|1").first().time_limit == Seconds{120});
  CHECK(TraceReading("job_id,submit,elapsed,cpu\n1.5,0,1,1\n1.6,0,1,1").trace.rows.size() == 2);
}

TEST_CASE("rows say where they may run, and those that agree share a shape") {
  const std::string row = "0,1,H100|a100,\"zone=a, disk=ssd\",spot gpu=yes:NoSchedule,example.com/rack\n";
  const TraceReading reading("submit,runtime,flavor,node_selector,tolerations,topology\n" + row + "0,1,,,,\n" + row);
  REQUIRE(reading.trace.shapes.size() == 2);
  CHECK(reading.trace.rows.at(2).shape == 0);
  CHECK(reading.trace.shapes[0] ==
        cli::TraceShape{.flavors = {"h100", "a100"},
                        .node_selector = {{"disk", "ssd"}, {"zone", "a"}},
                        .tolerations = {{.key = "spot", .op = "Exists"},
                                        {.key = "gpu", .op = "Equal", .value = "yes", .effect = "NoSchedule"}},
                        .required_topology = "example.com/rack"});
  CHECK(reading.trace.shapes[1] == cli::TraceShape{});
}

TEST_CASE("a start beside the run time gives the real wait, if it can be read") {
  CHECK(TraceReading("submit,start,runtime\n5,12,1").trace.rows.at(0).real_wait == Seconds{7});
  const TraceReading reading("submit,start,runtime,cpu\n5,12,1,1\n5,soon,1,1");
  CHECK_FALSE(reading.trace.rows.at(0).real_wait.has_value());
  CHECK(reading.trace.unused_columns == std::vector<std::string>{"start"});
}

TEST_CASE("a trace that is unclear or wrong gets a message with the way out") {
  struct Row {
    std::string text, found, words;
    std::vector<std::string> mappings{};
  };
  const std::string header = "submit,runtime,cpu\n";
  for (const Row& row : std::vector<Row>{
           {header + "01/02/2026,1,1", "2 ambiguous submit", "dates=dmy"},
           {header + "0,\"1,500\",1", "2 ambiguous runtime", "decimal=point"},
           {"submit;runtime;cpu\n0;1;1.500", "2 ambiguous cpu", "decimal=comma"},
           {header + "46035.25,1,1", "2 ambiguous submit", "spreadsheet"},
           {header + "0,1:30,1", "2 invalid-value runtime", ":min"},
           {header + "1770129000000,1,1", "2 invalid-value submit", ":ms"},
           {header + "2026-02-30,1,1", "2 invalid-value submit", "no such day"},
           {header + "2026-02-03 10:00 EST,1,1", "2 invalid-value submit", "zone"},
           {header + "2026-02-03,1,1\n5,1,1", "3 invalid-value submit", "expected a date"},
           {header + "0,-1,1\n0,1,lots\n,1,1", "2 invalid-value runtime; 3 invalid-value cpu; 4 missing-field submit",
            "500m"},
           {header + "0,1,1,5", "2 syntax", "has 4 cells"},
           {header + "0,1,\"1", "2 syntax", "never closed"},
           {header + "0,1,NaN\nTotal,1,1", "2 ignored? cpu; 3 ignored?", "counts as 0"},
           {"submit,runtime,memory\n0,1,64", "2 ignored? memory", "bytes"},
           {"submit,start,end,cpu\n0,9,8,1", "2 invalid-value", "before it starts"},
           {"submit,runtime,cpu,count\n0,1,1,0", "2 invalid-value count", "1 or more"},
           {"when,runtime,cpu\n0,1,1", "1 missing-field", "submit=COLUMN"},
           {"submit,runtime,cpu,CPU\n0,1,1,1", "1 missing-field", "could hold cpu"},
           {header + "0,1,1", "1 missing-field", "did you mean queue?", {"queu=cpu"}},
           {header + "0,1,1", "1 missing-field", "one of the columns", {"queue=team"}},
           {"submit,runtime,cpu,selector\n0,1,1,h100", "2 invalid-value selector", "expected labels"},
           {"submit,runtime,cpu,tolerations\n0,1,1,a:Never", "2 invalid-value tolerations", "KEY"},
           {"Submit|Elapsed|AllocTRES\n0|1|cpu=4,mem=1+", "2 invalid-value", "--parsable2"},
           {"JobID   Submit\n------- ------\n1       0", "1 missing-field", "aligned columns"},
           {"{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": []}", "0 missing-field", "no finished Workload"},
           {header, "1 missing-field", "no row"},
           {"", "0 missing-field", "is empty"},
           {'a' + std::string(20'000, ','), "1 limit", "16,384"}}) {
    CAPTURE(row.text.substr(0, 100));
    const TraceReading reading(row.text, row.mappings);
    CHECK(summary(reading.diagnostics) == row.found);
    CHECK(mentions(reading.diagnostics, row.words));
    CHECK(reading.trace.rows.empty() != reading.diagnostics.ok());
  }
  CHECK(summary(TraceReading(std::string(cli::kMaxTraceRows + 2, '\n')).diagnostics) == "0 limit");
}

}  // namespace allot::test
