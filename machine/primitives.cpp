#include "machine/primitives.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <utility>

namespace kiloton::machine {
namespace {

struct Row {
  Operation operation;
  std::string_view pattern;
  std::string_view signature;
  std::string_view libm_name;
};

constexpr Row kRows[] = {
#define KILOTON_AS_ROW(operation, pattern, signature, libm_name) {Operation::operation, pattern, signature, libm_name},
    KILOTON_PRIMITIVES(KILOTON_AS_ROW)
#undef KILOTON_AS_ROW
};

struct Choice {
  std::string text;
  TypeId type = kUnit;
};

std::vector<Choice> choices_for(char mark) {
  if (mark == '$') return {{"S"}, {"U"}};
  if (mark == '#' || mark == '@') return {{"8", kWord8}, {"16", kWord16}, {"32", kWord32}, {"64", kWord64}};
  if (mark == '%' || mark == '&') return {{"32", kReal32}, {"64", kReal64}};
  return {{std::string(1, mark)}};
}

/// One way to fill in a pattern.
struct Instance {
  std::string name;
  bool is_signed = false;
  std::map<char, TypeId> types = {{'i', kWord32}, {'l', kWord64}, {'q', kCPointer}, {'p', kAnyObjptr}};
};

std::vector<Instance> instances_of(std::string_view pattern) {
  std::vector<Instance> instances(1);
  for (const char mark : pattern) {
    const std::vector<Choice> choices = choices_for(mark);
    if (choices.size() == 1) {
      for (Instance& instance : instances) instance.name += mark;
      continue;
    }
    for (const Instance& partial : std::exchange(instances, {})) {
      for (const Choice& choice : choices) {
        Instance& instance = instances.emplace_back(partial);
        instance.name += choice.text;
        instance.is_signed |= choice.text == "S";
        instance.types[mark] = choice.type;
      }
    }
  }
  return instances;
}

Primitive instantiate(const Row& row, const Instance& instance) {
  Primitive primitive{instance.name, row.operation, instance.is_signed};
  const std::size_t colon = row.signature.find(':');
  for (const char mark : row.signature.substr(0, colon)) primitive.arguments.push_back(instance.types.at(mark));
  if (row.signature.back() != ':') primitive.result = instance.types.at(row.signature.back());
  primitive.libm_name = row.libm_name;
  if (!row.libm_name.empty() && primitive.result == kReal32) primitive.libm_name += 'f';
  return primitive;
}

/// A cast needs equal widths.
bool exists(const Primitive& primitive) {
  if (primitive.operation != Operation::WordAsReal && primitive.operation != Operation::RealAsWord) return true;
  const auto [word, real] = std::minmax(primitive.arguments[0], primitive.result);
  return word == (real == kReal32 ? kWord32 : kWord64);
}

}  // namespace

const std::vector<Primitive>& primitives() {
  static const std::vector<Primitive> kAll = [] {
    std::vector<Primitive> all;
    for (const Row& row : kRows) {
      for (const Instance& instance : instances_of(row.pattern)) {
        if (Primitive primitive = instantiate(row, instance); exists(primitive)) all.push_back(std::move(primitive));
      }
    }
    return all;
  }();
  return kAll;
}

std::optional<PrimitiveId> find_primitive(std::string_view name) {
  static const auto kByName = [] {
    boost::unordered_flat_map<std::string_view, PrimitiveId> by_name;
    for (const Primitive& primitive : primitives()) by_name.emplace(primitive.name, by_name.size());
    return by_name;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace kiloton::machine
