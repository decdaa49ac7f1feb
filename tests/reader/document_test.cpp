#include "reader/document/document.hpp"

#include <filesystem>
#include <fstream>

#include "support.hpp"

namespace allot::test {
namespace {

// The documents as JSON, one after another, and then any fault as `!line code`.
std::string parsed(cli::Input input, std::string* message = nullptr) {
  std::string json;
  try {
    cli::parse_documents(input, {.on_document = [&](cli::Node root) { json += to_json(root); }});
  } catch (const cli::ReadError& error) {
    json += '!' + std::to_string(error.diagnostic().line) + ' ' + error.diagnostic().code;
    if (message != nullptr) *message = error.diagnostic().message;
  }
  return json;
}

cli::Input byte_by_byte(std::string_view text) {
  return {"f", [text](char* bytes, std::size_t /*size*/) mutable {
            const std::size_t count = text.copy(bytes, 1);
            text.remove_prefix(count);
            return count;
          }};
}

}  // namespace

TEST_CASE("YAML and JSON give the same trees, however the bytes arrive") {
  for (const auto& row : std::vector<std::pair<std::string, std::string>>{
           {"[yes, Off, n, ~, null, '', 'no', !!str 1, !!int '2']", R"([true,false,false,null,null,"","no","1",2])"},
           {"[0x1F, 017, 0o17, 0b11, 1_000, +5, -3, 08, 1e3, .5]", "[31,15,15,3,1000,5,-3,8,1000,0.5]"},
           {"[1.2.3, 1e, 500m, 0x, 2026-01-01, -]", R"(["1.2.3","1e","500m","0x","2026-01-01","-"])"},
           {"a: 1\r\n---\r\nb: 2\r\n...\r\n", R"({"a":1}{"b":2})"},
           {R"({"a": "\ud83d\ude00"}{"b": null} [1])", R"({"a":"😀"}{"b":null}[1])"},
           {"{\"a\": 1}\n---\n{\"b\": 2,}\n", R"({"a":1}{"b":2})"},
           {R"({"a": "", "": "b", "c\"": "\\", "d": "\\\"e", "f": "", "gé": "h\u0069", "{": "  ]"})",
            R"({"a":"","":"b","c\"":"\\","d":"\\\"e","f":"","gé":"hi","{":"  ]"})"},
           {"{\"a\": 1}\n{\"b\": \"c", R"({"a":1}!2 syntax)"},
           {"{a: 1, b: [x]}", R"({"a":1,"b":["x"]})"},
           {"a: &v [1, 2]\nb: *v\n&k c: *k", R"({"a":[1,2],"b":[1,2],"c":"c"})"},
           {"- &a {x: 1, z: 1}\n- &b {x: 2, w: 2}\n- {z: 3, <<: [*a, *b]}",
            R"([{"x":1,"z":1},{"x":2,"w":2},{"x":1,"z":1,"w":2}])"},
           {"- &a {x: 1, y: 1}\n- {x: 2, <<: *a, y: 2}", R"([{"x":1,"y":1},{"y":2,"x":1}])"},
           {"{'<<': 1}", R"({"<<":1})"},
           {"a: 1\nb: *none", "!2 syntax"},
           {"a: &a [*a]", "!1 syntax"},
           {"a: &a 1\n---\nb: *a", R"({"a":1}!3 syntax)"},
           {"a: 1\n<<: 3", "!2 syntax"},
           {"a: 1\n\n# caf\xe9 au lait\n", "!3 encoding"},
           {"{\n  \"a\": 1\n  \"b\": 2\n}", "!3 syntax"},
           {"{\"a\": 1}\n{\"a\": [", R"({"a":1}!2 syntax)"},
           {"a: 1\nb: {{ .Values.b }}", "!2 unrendered-template"},
           {"{{- if .Values.on }}\na: 1", "!1 unrendered-template"},
           {"{\"a\":\n${COUNT}}", "!2 unrendered-template"}}) {
    CAPTURE(row.first);
    CHECK(parsed(cli::Input::from_text("f", row.first)) == row.second);
    CHECK(parsed(byte_by_byte(row.first)) == row.second);
  }
}

TEST_CASE("a file may be compressed, and in any encoding that has a byte order mark") {
  using namespace std::string_literals;
  const std::string gzip = "\x1f\x8b\x08\0\0\0\0\0\x02\x03\x4b\xb4\x52\x30\xe4\x02\0\x69\x19\x23\xe3\x05\0\0\0"s;
  std::u16string many;
  for (int times = 0; times < 40'000; ++times) many += u"😀队";
  const TemporaryFolder folder;
  for (const auto& row :
       std::vector<std::pair<std::string, std::string>>{{"\xef\xbb\xbf{\"a\": 1}", R"({"a":1})"},
                                                        {utf16(u"a: é"), R"({"a":"é"})"},
                                                        {utf16(u"{\"a\": \"😀\"}", false), R"({"a":"😀"})"},
                                                        {utf16(many), '"' + repeat("😀队", 40'000) + '"'},
                                                        {"\xff\xfe\0\0\xe9\0\0\0"s, R"("é")"},
                                                        {"\0\0\xfe\xff\0\0\0\xe9"s, R"("é")"},
                                                        {gzip, R"({"a":1})"},
                                                        {gzip + gzip, R"({"a":1})"},
                                                        {gzip + std::string(512, '\0'), R"({"a":1})"},
                                                        {gzip.substr(0, 20), "!0 encoding"},
                                                        {"a\0:\0"s + "\xff", "!0 encoding"},
                                                        {utf16(u"a: 1") + 'x', "!0 encoding"}}) {
    CAPTURE(row.first.substr(0, 40));
    CHECK(parsed(cli::Input::open(folder.write("f", row.first))) == row.second);
  }
}

TEST_CASE("a refusal names its cause, or the limit") {
  std::string bomb = "- &a0 [x]\n";
  for (int level = 1; level < 30; ++level) {
    bomb += "- &a" + std::to_string(level) + " [" + repeat("*a" + std::to_string(level - 1) + ',', 9) + "]\n";
  }
  for (const auto& row : std::vector<std::pair<std::string, std::string>>{
           {"a:\n\tb: 1", "not tabs"},
           {"```yaml\na: 1\n```", "Markdown"},
           {"a:\u00a01\nb: 2", "no-break"},
           {std::string("PK\x03\x04\x14\0", 6), "spreadsheet"},
           {repeat("[", 201), "limit of 200"},
           {repeat("- ", 201) + 'x', "limit of 200"},
           {"- &a " + repeat("[", 150) + repeat("]", 150) + "\n- " + repeat("[", 50) + "*a", "limit of 200"},
           {bomb, "limit of 1,000,000 nodes"},
           {"- &a " + std::string(100'000, 'x') + '\n' + repeat("- *a\n", 700), "limit of 64 MiB"}}) {
    std::string message;
    parsed(cli::Input::from_text("f", row.first), &message);
    CAPTURE(message);
    CHECK(message.find(row.second) != std::string::npos);
  }
  const std::string deepest = repeat("[", 200) + repeat("]", 200);
  CHECK(parsed(cli::Input::from_text("f", deepest)) == deepest);
}

TEST_CASE("a file past 2 GiB is refused before it is read") {
  const TemporaryFolder folder;
  const std::string path = folder.write("huge.yaml", "a: 1\n");
  std::filesystem::resize_file(path, cli::kMaxInputBytes + 1);  // Sparse.
  CHECK_THROWS_WITH(((void)cli::Input::open(path)), doctest::Contains("limit of 2 GiB"));
}

TEST_CASE("nodes know their lines and paths") {
  for (const char* text :
       {"a:\n  list:\n  - 1\n  - x.io/k: 2\n", "{\"a\": {\n  \"list\": [\n  1,\n  {\"x.io/k\": 2\n}]}}"}) {
    const cli::Document document = cli::parse_document(text);
    const cli::Node list = document.root()["a"]["list"];
    const cli::Node leaf = (*++list.begin())["x.io/k"];
    CHECK(list.line() == 2);
    CHECK(leaf.line() == 4);
    CHECK(document.root().path_to(leaf) == "a.list[1][x.io/k]");
    CHECK_FALSE(list["absent"]["too"]);
  }
}

TEST_CASE("items that are taken leave the tree, and their anchors stay") {
  cli::Input input = cli::Input::from_text("f", "items: [&a {v: 1}, {v: 2}, *a, left, {v: 3}]\nkind: List");
  std::string seen;
  cli::parse_documents(input, {.on_document = [&](cli::Node root) { seen += to_json(root); },
                               .on_item =
                                   [&](cli::Node item) {
                                     seen += item["v"].text();
                                     return item.is_map();
                                   }});
  CHECK(seen == R"(121{"items":["left",{"v":3}],"kind":"List"})");
}

}  // namespace allot::test
