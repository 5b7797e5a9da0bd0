#include <algorithm>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <vector>

#include <upsweep/mpi/tuning.hpp>

namespace upsweep::mpi {
namespace {

using collectives::rule;
using json = nlohmann::ordered_json;  // a rule is written with its collective first

constexpr std::string_view file_format = "upsweep-tuning";
constexpr int file_version = 1;

// A schedule has steps for each piece of a message, and with shorter pieces they would outweigh it.
constexpr std::size_t shortest_piece = 1024;

// The file, its list of rules, a rule and a field.
constexpr int deepest_value = 3;

/// Calls `visit(name, member)` on each number and flag of a rule.
template <class Visit>
void for_each_field(Visit visit) {
  visit("min_ranks", &rule::min_ranks);
  visit("max_ranks", &rule::max_ranks);
  visit("min_nodes", &rule::min_nodes);
  visit("max_nodes", &rule::max_nodes);
  visit("min_bytes", &rule::min_bytes);
  visit("max_bytes", &rule::max_bytes);
  visit("max_total_bytes", &rule::max_total_bytes);
  visit("power_of_two_only", &rule::power_of_two_only);
  visit("builtin_only", &rule::builtin_only);
  visit("segment_bytes", &rule::segment_bytes);
  visit("message_bytes", &rule::message_bytes);
}

[[noreturn]] void refuse_table(const std::string& why) {
  throw std::invalid_argument("upsweep: " + why);
}

/// The start of a file's text, with all but printable ASCII replaced, so that it can be printed.
std::string printable(std::string text, std::size_t longest = 40) {
  if (text.size() > longest) text.replace(longest, std::string::npos, "...");
  std::ranges::replace_if(
      text, [](char c) { return c < ' ' || c > '~'; }, '?');
  return text;
}

void require_known_keys(const json& object, const std::vector<std::string_view>& known) {
  for (const auto& item : object.items()) {
    if (std::ranges::find(known, item.key()) != known.end()) continue;
    std::string names;
    for (const std::string_view name : known) names.append(names.empty() ? "" : ", ").append(name);
    refuse_table("there is no field \"" + printable(item.key()) + "\"; choose from " + names);
  }
}

std::string name_in(const json& object, const std::string& key) {
  const auto found = object.find(key);
  if (found == object.end() || !found->is_string()) refuse_table('"' + key + "\" must be a name");
  return printable(found->get<std::string>());
}

void read_field(const json& value, const std::string& key, bool& to) {
  if (!value.is_boolean()) refuse_table('"' + key + "\" must be true or false");
  to = value.get<bool>();
}

template <class Integer>
void read_field(const json& value, const std::string& key, Integer& to) {
  constexpr std::uint64_t most = std::numeric_limits<Integer>::max();
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > most) {
    refuse_table('"' + key + "\" must be a whole number from 0 to " + std::to_string(most));
  }
  to = value.get<Integer>();
}

rule read_rule(const json& object) {
  if (!object.is_object()) refuse_table("it must be an object");
  std::vector<std::string_view> known{"collective", "algorithm"};
  for_each_field([&](const char* key, auto /*member*/) { known.emplace_back(key); });
  require_known_keys(object, known);

  const auto kind = collectives::find_collective(name_in(object, "collective"));
  rule r{&find_algorithm(kind, name_in(object, "algorithm"))};
  for_each_field([&](const char* key, auto member) {
    if (object.contains(key)) read_field(object[key], key, r.*member);
  });
  if (r.min_ranks > r.max_ranks) refuse_table(R"("min_ranks" is above "max_ranks")");
  if (r.min_nodes > r.max_nodes) refuse_table(R"("min_nodes" is above "max_nodes")");
  if (r.min_bytes > r.max_bytes) refuse_table(R"("min_bytes" is above "max_bytes")");
  for (const std::size_t piece : {r.segment_bytes, r.message_bytes}) {
    if (piece == 0 || piece >= shortest_piece) continue;
    refuse_table(R"("segment_bytes" and "message_bytes" must be 0, or at least )" +
                 std::to_string(shortest_piece));
  }
  return r;
}

json read_json(std::string_view text) {
  // Copying a value recurses, so the depth is limited while it is read.
  const auto shallow = [](int depth, json::parse_event_t /*event*/, json& /*value*/) {
    if (depth > deepest_value) refuse_table("it is nested deeper than a tuning file");
    return true;
  };
  try {
    return json::parse(text, shallow);
  } catch (const json::exception& error) {
    const std::string why = error.what();
    refuse_table("it is not JSON: " + printable(why.substr(why.find("] ") + 2), 200));
  }
}

}  // namespace

collectives::selection parse_tuning(std::string_view text) {
  json file = read_json(text);
  if (!file.is_object() || file["format"] != file_format) {
    refuse_table(R"(it is not a tuning file, which has "format": "upsweep-tuning")");
  }
  if (file["version"] != file_version) {
    refuse_table("its \"version\" is " + printable(file["version"].dump()) + ", but this upsweep " +
                 "reads " + std::to_string(file_version) + "; run `upsweep-mpi tune` again");
  }
  require_known_keys(file, {"format", "version", "note", "rules"});
  if (!file["rules"].is_array()) refuse_table("\"rules\" must be a list");

  std::vector<rule> rules;
  for (const json& object : file["rules"]) {
    try {
      rules.push_back(read_rule(object));
    } catch (const std::invalid_argument& error) {
      const std::string why = error.what();
      refuse_table("rule " + std::to_string(rules.size() + 1) + why.substr(why.find(':')));
    }
  }
  collectives::selection table;
  std::for_each(rules.rbegin(), rules.rend(), [&](const rule& r) { table.prefer(r); });
  return table;
}

std::string format_tuning(std::span<const rule> rules, std::string_view note) {
  std::string text = "{\n  \"format\": " + json(file_format).dump() +
                     ",\n  \"version\": " + std::to_string(file_version) + ",\n  \"note\": " +
                     json(note).dump(-1, ' ', false, json::error_handler_t::replace) +
                     ",\n  \"rules\": [";
  for (const rule& r : rules) {
    if (r.method == nullptr) refuse_table("the rule has no algorithm");
    json object{{"collective", name_of(r.method->kind)}, {"algorithm", r.method->name}};
    for_each_field([&](const char* key, auto member) {
      if (r.*member != rule{}.*member) object[key] = r.*member;
    });
    text += (&r == rules.data() ? "\n    " : ",\n    ") + object.dump();
  }
  text += "\n  ]\n}\n";
  (void)parse_tuning(text);
  return text;
}

}  // namespace upsweep::mpi
