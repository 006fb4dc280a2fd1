// Every Pico value has one Machine IR type: a pointer to any of the program's objects. The collector leaves alone a
// word whose low two bits are not zero, so the integer n is 2n + 1, and the constant constructor number k is 4k + 2.
//
// Machine IR has only direct calls. Each lambda gets an object type for its free variables and a function for its body,
// and a call of a closure goes through a function that switches on the object's type.

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "machine/builder.h"
#include "pico.h"

namespace pico {
namespace {

using namespace kiloton::machine;
using Kind = Expr::Kind;
using Operands = Builder::Operands;
using Names = std::set<std::string>;

struct Constructor {
  std::size_t arity = 0;
  std::uint32_t number = 0;  // its object type, or k if it has no fields
};

struct Closure {
  const Expr* lambda = nullptr;
  std::vector<std::string> captured;
  ObjectTypeId type = kNone;
  BlockId code = kNone;
};

/// Where a value goes: into `variable` and on to `next`, or else to the caller.
struct Target {
  OperandId variable = kNone;
  BlockId next = kNone;
};

/// The innermost `try`. A call lands on `handler`, and a raise within the function just goes to the same place.
struct Catcher {
  BlockId handler = kNone;
  Target target;
};

class Translator {
 public:
  explicit Translator(const Source& source) : b_(source) {}

  Program translate(const Module& module) {
    for (const char* name : {"Match", "Div"}) declare_constructor({.text = name});
    for (const Expr& constructor : module.constructors) declare_constructor(constructor);
    for (const Expr& function : module.functions) declare_closures(function, {});
    define_objects();
    for (auto& [lambda, closure] : closures_) {
      b_.set_position(lambda->position);
      closure.code = b_.function(lambda->text, parameters(lambda->binds.size() + (closure.captured.empty() ? 0 : 1)),
                                 {.results = {value_}});
    }
    for (const Expr& function : module.functions) {
      b_.set_position(function.position);
      if (!functions_.emplace(function.text, &closures_[&function]).second)
        b_.fail(function.text + " is defined twice");
    }
    for (const auto& [lambda, closure] : closures_) define_code(closure);
    for (const auto& [arity, function] : appliers_) define_applier(arity, function);
    define_start();
    return b_.finish();
  }

 private:
  void declare_constructor(const Expr& pattern) {
    b_.set_position(pattern.position);
    const auto number =
        pattern.binds.empty() ? static_cast<std::uint32_t>(constructors_.size()) : b_.declare_object(pattern.text);
    if (!constructors_.emplace(pattern.text, Constructor{pattern.binds.size(), number}).second)
      b_.fail(pattern.text + " is defined twice");
    if (!pattern.binds.empty()) objects_[number] = pattern.binds.size();
  }

  /// Gives each lambda in `e` an object type, and returns the local variables that `e` takes from `scope`.
  Names declare_closures(const Expr& e, const Names& scope) {
    if (e.kind == Kind::Name) return scope.contains(e.text) ? Names{e.text} : Names{};
    Names used;
    for (const Expr& part : e.parts) {
      if (e.binds.empty() || &part != &e.parts.back()) {
        used.merge(declare_closures(part, scope));
        continue;
      }
      Names inner = scope;
      inner.insert(e.binds.begin(), e.binds.end());
      inner = declare_closures(part, inner);
      for (const std::string& name : e.binds) inner.erase(name);
      used.merge(inner);
    }
    if (e.kind == Kind::Lambda) {
      closures_[&e] = {&e, {used.begin(), used.end()}, b_.declare_object(e.text)};
      objects_[closures_[&e].type] = used.size();
    }
    return used;
  }

  void define_objects() {
    std::vector<ObjectTypeId> all;
    for (const auto& [id, size] : objects_) all.push_back(id);
    if (all.empty()) all.push_back(kString);  // a pointer type needs at least one member
    value_ = b_.pointer_to(all);
    for (const auto& [id, size] : objects_) b_.define_object(id, std::vector<Field>(size, {value_}));
  }

  OperandId parameter(std::size_t i) { return b_.variable("arg" + std::to_string(i), value_); }

  Operands parameters(std::size_t count) {
    Operands all;
    while (all.size() < count) all.push_back(parameter(all.size()));
    return all;
  }

  /// A closure's code takes the closure last, and only if it has free variables.
  void define_code(const Closure& closure) {
    const std::vector<std::string>& names = closure.lambda->binds;
    b_.start(closure.code);
    scope_.clear();
    for (std::uint32_t i = 0; i < closure.captured.size(); ++i)
      scope_.emplace_back(closure.captured[i], field(parameter(names.size()), closure.type, i));
    for (std::size_t i = 0; i < names.size(); ++i) scope_.emplace_back(names[i], parameter(i));
    emit(closure.lambda->parts[0], {});
  }

  BlockId applier(std::size_t arity) {
    if (!appliers_.contains(arity))
      appliers_[arity] = b_.function("apply" + std::to_string(arity), parameters(arity + 1), {.results = {value_}});
    return appliers_[arity];
  }

  void define_applier(std::size_t arity, BlockId function) {
    b_.start(function);
    const BlockId mismatch = b_.block("mismatch");
    std::vector<Case> cases;
    std::vector<const Closure*> callees;
    for (const auto& [lambda, closure] : closures_) {
      if (lambda->binds.size() != arity) continue;
      cases.push_back({word(closure.type), b_.block(lambda->text)});
      callees.push_back(&closure);
    }
    dispatch(parameter(arity), {}, cases, mismatch);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      b_.start(cases[i].target);
      b_.tail_call(callees[i]->code, parameters(arity + (callees[i]->captured.empty() ? 0 : 1)));
    }
    b_.start(mismatch);
    raise(constant("Match"));
  }

  void define_start() {
    b_.set_position({});
    if (!functions_.contains("main") || !functions_["main"]->lambda->binds.empty())
      b_.fail("the program needs a `fun main()`");
    b_.program().main = b_.function("start", {}, {});
    b_.start(b_.program().main);
    b_.call({b_.new_variable(value_)}, functions_["main"]->code, {});
    b_.return_values({});
  }

  OperandId word(std::uint64_t bits) { return b_.constant(kWord64, bits); }
  OperandId bits(OperandId value) { return b_.cast(value, kWord64); }
  OperandId constant(const std::string& name) { return b_.constant(value_, 4 * constructors_[name].number + 2); }
  OperandId untag(OperandId value) { return b_.apply("WordS64_rshift", {bits(value), b_.constant(kWord32, 1)}); }
  OperandId tag(OperandId n) {
    return b_.cast(b_.apply("Word64_add", {b_.apply("Word64_add", {n, n}), word(1)}), value_);
  }
  OperandId field(OperandId object, ObjectTypeId type, std::uint32_t i) {
    return b_.field(b_.cast(object, b_.pointer_to({type})), i);
  }

  OperandId allocate(ObjectTypeId type, const Operands& fields) {
    const OperandId object = b_.new_variable(value_);
    b_.allocate(object, type, b_.inits(type, fields));
    return object;
  }

  /// Switches on the bits of a value that is not a pointer, and on the type of one that is.
  void dispatch(OperandId value, const std::vector<Case>& constants, const std::vector<Case>& objects,
                BlockId otherwise) {
    const BlockId is_object = b_.block("object");
    const BlockId is_constant = b_.block("constant");
    b_.switch_on(b_.apply("Word64_andb", {bits(value), word(3)}), {{word(0), is_object}}, is_constant);
    b_.start(is_constant);
    b_.switch_on(bits(value), constants, otherwise);
    b_.start(is_object);
    b_.switch_on(b_.apply("Object_tag", {value}), objects, otherwise);
  }

  void deliver(OperandId value, Target target) {
    if (target.next == kNone) return b_.return_values({value});
    b_.move(target.variable, value);
    b_.jump(target.next);
  }

  void raise(OperandId value) { catcher_.handler == kNone ? b_.raise({value}) : deliver(value, catcher_.target); }

  OperandId local(const std::string& name) const {
    const auto found =
        std::find_if(scope_.rbegin(), scope_.rend(), [&](const auto& entry) { return entry.first == name; });
    return found == scope_.rend() ? kNone : found->second;
  }

  OperandId value_of(const Expr& e) {
    b_.set_position(e.position);
    if (e.kind == Kind::Number) return b_.constant(value_, 2 * std::stoull(e.text) + 1);
    if (e.kind == Kind::Binary) return binary(e);
    if (e.kind == Kind::Lambda) return make_closure(closures_[&e]);
    if (e.kind == Kind::Name) {
      if (local(e.text) != kNone) return local(e.text);
      if (functions_.contains(e.text)) return make_closure(*functions_[e.text]);
      if (!constructors_.contains(e.text)) b_.fail(e.text + " is not defined");
      require_arity(e.text, constructors_[e.text].arity, 0);
      return constant(e.text);
    }
    const Target target{b_.new_variable(value_), b_.block("join")};
    emit(e, target);
    b_.start(target.next);
    return target.variable;
  }

  OperandId make_closure(const Closure& closure) {
    Operands fields;
    for (const std::string& name : closure.captured) fields.push_back(local(name));
    return allocate(closure.type, fields);
  }

  OperandId binary(const Expr& e) {
    const std::map<std::string, std::string> primitives = {
        {"+", "Word64_add"},  {"-", "Word64_sub"}, {"*", "WordS64_mul"},  {"/", "WordS64_quot"},
        {"%", "WordS64_rem"}, {"<", "WordS64_lt"}, {"==", "Word64_equal"}};
    const OperandId left = value_of(e.parts[0]);
    const OperandId right = value_of(e.parts[1]);
    const std::string& primitive = primitives.at(e.text);
    if (e.text == "<" || e.text == "==")
      return tag(b_.apply("WordU32_extdToWord64", {b_.apply(primitive, {bits(left), bits(right)})}));
    if (e.text == "+" || e.text == "-") {
      // Setting the tag last makes a number even of operands that are none.
      const OperandId doubled = b_.apply("Word64_andb", {bits(right), word(~std::uint64_t{1})});
      return b_.cast(b_.apply("Word64_orb", {b_.apply(primitive, {bits(left), doubled}), word(1)}), value_);
    }
    if (e.text == "/" || e.text == "%") {
      const BlockId zero = b_.block("zero");
      const BlockId nonzero = b_.block("nonzero");
      b_.switch_on(untag(right), {{word(0), zero}}, nonzero, nonzero);
      b_.start(zero);
      raise(constant("Div"));
      b_.start(nonzero);
    }
    return tag(b_.apply(primitive, {untag(left), untag(right)}));
  }

  void require_arity(const std::string& name, std::size_t expected, std::size_t found) const {
    if (found != expected)
      b_.fail(name + " takes " + std::to_string(expected) + " values, not " + std::to_string(found));
  }

  void emit_call(const Expr& e, Target target) {
    const std::string name = e.parts[0].kind == Kind::Name && local(e.parts[0].text) == kNone ? e.parts[0].text : "";
    const bool is_known = functions_.contains(name) || constructors_.contains(name) || name == "print";
    const OperandId closure = is_known ? kNone : value_of(e.parts[0]);
    Operands args;
    for (std::size_t i = 1; i < e.parts.size(); ++i) args.push_back(value_of(e.parts[i]));
    b_.set_position(e.position);
    BlockId callee = kNone;
    if (!is_known) {
      callee = applier(args.size());
      args.push_back(closure);
    } else if (functions_.contains(name)) {
      require_arity(name, functions_[name]->lambda->binds.size(), args.size());
      callee = functions_[name]->code;
    } else if (constructors_.contains(name)) {
      require_arity(name, constructors_[name].arity, args.size());
      return deliver(args.empty() ? constant(name) : allocate(constructors_[name].number, args), target);
    } else {
      require_arity(name, 1, args.size());
      const CFunctionId printf = b_.import("printf", {{b_.pointer_to({kString})}, {kWord64, true}}, {kWord32, true});
      b_.call_c(kNone, printf, {b_.string({"%ld\n", sizeof "%ld\n"}), untag(args[0])});
      return deliver(args[0], target);
    }
    if (target.next == kNone) return b_.tail_call(callee, args);
    b_.call({target.variable}, callee, args, catcher_.handler);
    b_.jump(target.next);
  }

  /// Emits the last part of `e`, with the names that `e` binds standing for `values`.
  void emit_bound(const Expr& e, const Operands& values, Target target) {
    for (std::size_t i = 0; i < values.size(); ++i) scope_.emplace_back(e.binds[i], values[i]);
    emit(e.parts.back(), target);
    scope_.resize(scope_.size() - values.size());
  }

  void emit_case(const Expr& e, Target target) {
    const OperandId value = value_of(e.parts[0]);
    const BlockId otherwise = b_.block("otherwise");
    std::vector<Case> constants;
    std::vector<Case> objects;
    std::vector<BlockId> blocks;
    const auto arms = std::span(e.parts).subspan(1);
    const bool has_default = arms.back().text == "_" && arms.back().binds.empty();
    for (const Expr& arm : arms.first(arms.size() - (has_default ? 1 : 0))) {
      b_.set_position(arm.position);
      if (!constructors_.contains(arm.text)) b_.fail(arm.text + " is not a constructor");
      const auto [arity, number] = constructors_[arm.text];
      require_arity(arm.text, arity, arm.binds.size());
      blocks.push_back(b_.block(arm.text));
      (arity == 0 ? constants : objects).push_back({word(arity == 0 ? 4 * number + 2 : number), blocks.back()});
    }
    dispatch(value, constants, objects, otherwise);
    blocks.push_back(otherwise);
    for (std::size_t i = 0; i < arms.size(); ++i) {
      b_.start(blocks[i]);
      Operands fields;
      for (std::uint32_t n = 0; n < arms[i].binds.size(); ++n)
        fields.push_back(field(value, constructors_[arms[i].text].number, n));
      emit_bound(arms[i], fields, target);
    }
    if (has_default) return;
    b_.start(otherwise);
    raise(constant("Match"));
  }

  void emit_try(const Expr& e, Target target) {
    const Target caught{b_.new_variable(value_), b_.block("caught")};
    const BlockId handler = b_.block("handler", BlockKind::Handler, {caught.variable});
    const Catcher outer = std::exchange(catcher_, {handler, caught});
    const OperandId value = value_of(e.parts[0]);  // never a tail call, which would leave the handler behind
    catcher_ = outer;
    deliver(value, target);
    b_.start(handler);
    b_.start(caught.next);
    emit_bound(e, {caught.variable}, target);
  }

  /// Ends the current block.
  void emit(const Expr& e, Target target) {
    switch (e.kind) {
      case Kind::Call:
        return emit_call(e, target);
      case Kind::Let:
        return emit_bound(e, {value_of(e.parts[0])}, target);
      case Kind::If: {
        const BlockId if_true = b_.block("then");
        const BlockId if_false = b_.block("otherwise");
        b_.switch_on(bits(value_of(e.parts[0])), {{word(1), if_false}}, if_true);
        b_.start(if_true);
        emit(e.parts[1], target);
        b_.start(if_false);
        return emit(e.parts[2], target);
      }
      case Kind::Case:
        return emit_case(e, target);
      case Kind::Try:
        return emit_try(e, target);
      case Kind::Raise:
        return raise(value_of(e.parts[0]));
      default:
        return deliver(value_of(e), target);
    }
  }

  struct ByPosition {
    bool operator()(const Expr* a, const Expr* b) const {
      return std::pair(a->position.line, a->position.column) < std::pair(b->position.line, b->position.column);
    }
  };

  Builder b_;
  TypeId value_ = kNone;
  std::map<ObjectTypeId, std::size_t> objects_;  // how many fields each has
  std::map<std::string, Constructor> constructors_;
  std::map<const Expr*, Closure, ByPosition> closures_;
  std::map<std::string, const Closure*> functions_;
  std::map<std::size_t, BlockId> appliers_;  // by arity
  std::vector<std::pair<std::string, OperandId>> scope_;
  Catcher catcher_;
};

}  // namespace

Program translate(const Source& source, const Module& module) { return Translator(source).translate(module); }

}  // namespace pico
