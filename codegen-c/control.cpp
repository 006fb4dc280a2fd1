// Blocks, edges, calls and entries. The prelude in support.cpp describes the conventions.

#include "codegen-c/control.h"

#include <algorithm>
#include <set>

#include "codegen-c/instructions.h"
#include "codegen-c/resumable.h"
#include "codegen-c/text.h"
#include "ssa/shelves.h"

namespace kiloton::codegen_c {

using namespace ssa;

namespace {

/// Its own frames are found by comparing with each call. After a tail call, nothing would look for them.
bool can_recur_by_jumps(const Module& module, FunctionId id) {
  constexpr std::size_t kMostCalls = 4;
  if (!module.source_lines.lines.empty()) return false;  // a debugger sees only the C stack
  const Function& function = module.functions[id];
  std::size_t calls = 0;
  for (const Block& block : function.blocks) {
    const Inst& last = function[block.terminator];
    if (last.op == Op::TailCall) return false;
    if (last.op == Op::Call && last.aux == id) ++calls;
  }
  return calls != 0 && calls <= kMostCalls;
}

class PieceWriter {
 public:
  PieceWriter(Unit& unit, FunctionId id, const FramePlan& plan, std::uint32_t piece)
      : unit_(unit),
        id_(id),
        function_(unit.module().functions[id]),
        plan_(plan),
        piece_(piece),
        recurs_by_jumps_(unit.may_leave_thread(id) && plan.pieces.size() == 1 && can_recur_by_jumps(unit.module(), id)),
        code_(unit, function_) {}

  void run() {
    if (piece_ == 0) write_function_entry();
    const std::vector<BlockId>& blocks = plan_.pieces[piece_].blocks;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      block_ = blocks[i];
      next_block_ = i + 1 < blocks.size() ? blocks[i + 1] : kNone;
      write_block();
    }
    write_exits_to_pieces();
    std::string text = "\n";
    if (site_count_ != 0) put(text, "static const KtSite {}[] = {{\n{}}};\n", site_table(), sites_);
    const std::size_t signature_start = text.size();
    if (piece_ == 0) {
      unit_.function(id_);
      text += unit_.signature(id_);
    } else {
      put(text, "KtResult {}(char* frontier, char* sp)", unit_.resumer(id_, piece_));
    }
    const std::string detour = unit_.is_resumable(id_) ? detour_switch() : "";
    put(text, " {{\n  KtResult r;\n{}{}{}", code_.declarations(c_parameters_), old_values_, detour);
    attribute(text, signature_start, function_.origin);
    text += body_;
    if (recurs_by_jumps_) {
      put(text, "leave:\n  if (!r.frontier && KT_STACK_CHANGED) return r;\n{}  kt_left_at = sp;\n  return r;\n",
          own_returns_);
    }
    const std::size_t end_start = text.size();
    text += "}\n";
    if (piece_ == 0 && unit_.is_resumable(id_)) {
      put(text, "KtResult {}(char* frontier, char* sp) {{ return {}(frontier, sp{}); }}\n", unit_.resumer(id_, 0),
          unit_.function(id_), restored_arguments_);
    }
    attribute(text, end_start, function_.origin);
    unit_.add_definitions(text);
  }

 private:
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    body_.append(indent_, ' ');
    put(body_, format, std::forward<Args>(args)...);
    body_ += '\n';
  }

  /// Gives each line of `text` from `start` on to a line of the source, if there is a line table.
  void attribute(std::string& text, std::size_t start, Origin origin) const {
    const SourceLines& table = unit_.module().source_lines;
    if (table.lines.empty()) return;
    const auto [file, number] = table.lines[origin];
    const std::string directive = fmt::format("#line {} \"{}\"\n", number, escaped(table.files[file]));
    const std::string lines = text.substr(start);
    text.resize(start);
    for (const char c : lines) {
      if (text.empty() || text.back() == '\n') text += directive;
      text += c;
    }
  }

  const Block& block() const { return function_.blocks[block_]; }
  const BlockPlan& block_plan() const { return plan_.blocks[block_]; }
  Type type_of(Value value) const { return function_[value].type; }
  std::string site_table() { return unit_.resumer(id_, piece_) + "_sites"; }
  std::string word_of(Value value) { return to_word(type_of(value), code_.operand(value)); }
  static std::string passed(std::size_t position) { return fmt::format("kt_values[{}]", position); }

  std::string slot(Move move) const {
    return fmt::format("KT_{}SLOT({}, {})", plan_.pieces.size() > 1 ? "OPAQUE_" : "", c_type(type_of(move.value)),
                       move.slot);
  }

  std::string load(Move move) { return fmt::format("{} = {};", code_.operand(move.value), slot(move)); }

  void write_loads(const std::vector<Move>& moves) {
    for (const Move move : moves) line("{}", load(move));
  }

  void write_stores(const std::vector<Move>& moves) {
    for (const Move move : moves) line("{} = {};", slot(move), code_.operand(move.value));
  }

  /// When the C stack is too deep, all the arguments wait in kt_values for the function to be restarted.
  void write_function_entry() {
    const std::vector<bool> in_register = passed_in_registers(function_);
    if (unit_.is_resumable(id_)) body_ += "start:\n";
    for (std::size_t i = 0; i < in_register.size(); ++i) {
      const Value param = function_.blocks[kEntry].params[i];
      const std::string restored = from_word(type_of(param), passed(i + 1));
      if (in_register[i]) {
        c_parameters_.push_back(param);
        put(saved_arguments_, "{} = {}; ", passed(i + 1), word_of(param));
        put(restored_arguments_, ", {}", restored);
      } else {
        line("{} = {};", code_.operand(param), restored);
      }
    }
  }

  std::string detour_switch() {
    if (piece_ != 0) {
      return fmt::format("  u64 entry;\n  switch (KT_TAKE_ENTRY()) {{\n{}    default: __builtin_unreachable();\n  }}\n",
                         entries_);
    }
    return fmt::format(
        "  u64 entry;\n  if (KT_DETOUR()) switch (KT_TAKE_ENTRY()) {{\n    case 0: goto start;\n{}"
        "    default: {}kt_restart(frontier, sp, {}, 0);\n  }}\n",
        entries_, saved_arguments_, unit_.resumer(id_, 0));
  }

  void write_stack_probes() {
    for (std::size_t depth = kStackProbe; depth < std::size_t{plan_.slot_count} * kSlotBytes; depth += kStackProbe)
      line("(void)KT_VOLATILE(u8, sp, -{});", depth);
  }

  void write_block() {
    if (block_plan().entry != 0) {
      put(entries_, "    case {}: ", block_plan().entry);
      for (const Move move : block_plan().entry_loads) put(entries_, "{} ", load(move));
      put(entries_, "goto b{};\n", block_);
    }
    if (block_ != kEntry || recurs_by_jumps_) put(body_, "b{}:\n", block_);
    if (block_ == kEntry) write_stack_probes();
    auto pending = block_plan().loads.begin();
    const auto load_for = [&](Value user) {
      for (; pending != block_plan().loads.end() && pending->before == user; ++pending) line("{}", load(pending->move));
    };
    Origin origin = first_origin(function_, block_);
    const auto write = [&](Value value, const auto& write_code) {
      const std::size_t start = body_.size();
      load_for(value);
      write_code();
      if (function_[value].origin != kUnknownOrigin) origin = function_[value].origin;
      attribute(body_, start, origin);
    };
    for (const Value value : block().insts) write(value, [&] { write_instruction(value); });
    write(block().terminator, [&] { write_terminator(function_.terminator(block_)); });
  }

  void write_instruction(Value value) {
    const Inst& inst = function_[value];
    if (!uses_shelf(inst.op)) return code_.write(body_, value);
    const std::uint32_t place = plan_.shelf_count - 1 - inst.aux;
    if (inst.op == Op::Fetch) return write_loads({{value, place}});
    write_stores({{inst.args[0], place}});
  }

  void write_terminator(const Inst& inst) {
    switch (inst.op) {
      case Op::Jump:
        return write_edge(0);
      case Op::Branch:
        return write_branch(code_.operand(inst.args[0]), 0, Likelihood::Unknown);
      case Op::Switch:
        return write_switch(inst);
      case Op::Call:
        return write_call(inst);
      case Op::CallC:
        return write_c_call(inst);
      case Op::TailCall:
        return line("return {};", prepare_call(inst, "sp"));
      case Op::Return:
        return write_exit(inst, "frontier");
      case Op::Raise:
        line("KT_FRONTIER = (u64)frontier;");
        return write_exit(inst, "0");
      case Op::Trap:
        return line("__builtin_trap();");
      case Op::Unreachable:
        return line("__builtin_unreachable();");
      default:
        return write_branch(code_.write_checked(body_, block().terminator), 1, Likelihood::Unlikely);
    }
  }

  void write_parameter_copies(const Edge& edge) {
    const Values& params = function_.blocks[edge.target].params;
    std::vector<Value> sorted(params.begin(), params.end());
    std::sort(sorted.begin(), sorted.end());
    std::vector<std::string> sources;
    for (std::size_t i = 0; i < edge.args.size(); ++i) {
      const Value arg = edge.args[i];
      sources.push_back(code_.operand(arg));
      // Another copy may overwrite this source.
      if (arg != params[i] && std::binary_search(sorted.begin(), sorted.end(), arg)) {
        const std::string old = fmt::format("old{}", old_value_count_++);
        put(old_values_, "  {} {};\n", c_type(type_of(arg)), old);
        line("{} = {};", old, std::exchange(sources.back(), old));
      }
    }
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (edge.args[i] != params[i]) line("{} = {};", code_.operand(params[i]), sources[i]);
    }
  }

  void write_edge(std::size_t index) {
    const Edge& edge = block().edges[index];
    write_loads(block_plan().edges[index].loads);
    write_parameter_copies(edge);
    write_stores(block_plan().edges[index].stores);
    if (plan_.blocks[edge.target].piece != piece_) elsewhere_.insert(edge.target);
    if (edge.target != next_block_ || indent_ != kIndent) line("goto b{};", edge.target);
  }

  /// Each block of another piece has a label here too. Calls are dear to compile, so there is one for each piece.
  void write_exits_to_pieces() {
    const std::size_t start = body_.size();
    std::set<std::uint32_t> pieces;
    for (const BlockId id : elsewhere_) {
      const BlockPlan& target = plan_.blocks[id];
      put(body_, "b{}:\n", id);
      write_stores(target.passed);
      line("entry = {};", target.entry);
      line("goto piece{};", target.piece);
      pieces.insert(target.piece);
    }
    for (const std::uint32_t piece : pieces)
      put(body_, "piece{}:\n  return kt_jump(frontier, sp, {}, entry);\n", piece, unit_.resumer(id_, piece));
    attribute(body_, start, function_.origin);
  }

  /// Writes `head`, then the statements that `write` adds: on the same line if there is just one.
  template <typename Write>
  void write_nested(std::string_view head, const Write& write) {
    std::string outer = std::exchange(body_, "");
    indent_ += kIndent;
    write();
    indent_ -= kIndent;
    const std::string inner = std::exchange(body_, std::move(outer));
    if (inner.find('\n') == inner.size() - 1) {
      body_.append(indent_, ' ');
      return put(body_, "{} {}", head, inner.substr(indent_ + kIndent));
    }
    line("{} {{", head);
    body_ += inner;
    line("}}");
  }

  /// Edge `taken` is for a true condition. `likelihood` is its chance if the edges do not say.
  void write_branch(std::string condition, std::size_t taken, Likelihood likelihood) {
    const Likelihood if_true = block().edges[taken].likelihood;
    const Likelihood if_false = block().edges[1 - taken].likelihood;
    if (if_true != if_false) {
      const bool is_likely = if_true == Likelihood::Likely || if_false == Likelihood::Unlikely;
      likelihood = is_likely ? Likelihood::Likely : Likelihood::Unlikely;
    }
    if (likelihood != Likelihood::Unknown) {
      condition = fmt::format("{}({})", likelihood == Likelihood::Likely ? "KT_LIKELY" : "KT_UNLIKELY", condition);
    }
    if (block().edges[taken].target == next_block_) {
      condition.insert(0, "!");
      taken = 1 - taken;
    }
    write_nested(fmt::format("if ({})", condition), [&] { write_edge(taken); });
    write_edge(1 - taken);
  }

  void write_switch(const Inst& inst) {
    write_nested(fmt::format("switch ({})", code_.operand(inst.args[0])), [&] {
      for (std::size_t i = 1; i < inst.args.size(); ++i) {
        write_nested(fmt::format("case {}:", code_.operand(inst.args[i])), [&] { write_edge(i - 1); });
      }
      write_nested("default:", [&] { write_edge(inst.args.size() - 1); });
    });
  }

  void write_exit(const Inst& inst, std::string_view frontier) {
    for (std::size_t i = 1; i < inst.args.size(); ++i) line("{} = {};", passed(i), word_of(inst.args[i]));
    write_return(fmt::format("(KtResult){{{}, {}}}", frontier, inst.args.empty() ? "0" : word_of(inst.args[0])));
  }

  void write_return(std::string_view result) {
    if (!recurs_by_jumps_) return line("return {};", result);
    if (result != "r") line("r = {};", result);
    line("goto leave;");
  }

  /// Passes the arguments that get no register, and gives the call itself.
  std::string prepare_call(const Inst& inst, std::string_view stack_top) {
    std::string call = unit_.function(inst.aux) + "(frontier";
    if (unit_.is_resumable(inst.aux)) put(call, ", {}", stack_top);
    const std::vector<bool> in_register = passed_in_registers(unit_.module().functions[inst.aux]);
    for (std::size_t i = 0; i < inst.args.size(); ++i) {
      if (in_register[i]) {
        put(call, ", {}", code_.operand(inst.args[i]));
      } else {
        line("{} = {};", passed(i + 1), word_of(inst.args[i]));
      }
    }
    return call + ")";
  }

  /// Completes the frame, and gives the address of its return word.
  std::string push_frame() {
    const Site& site = block_plan().site;
    write_stores(site.stores);
    line("KT_RETURN_TO({}[{}], {});", site_table(), site_count_++, site.size());
    put(sites_, "  {{{}, {}, {}, {}}},\n", unit_.layout(site.layout), unit_.resumer(id_, piece_), site.size(),
        site.entry);
    return fmt::format("sp - {}", site.size());
  }

  void write_resumption() {
    const Site& site = block_plan().site;
    put(entries_, "    case {0}: goto resume{0};\n", site.entry);
    put(body_, "resume{}:\n", site.entry);
    write_loads(site.loads);
  }

  void write_landing(std::size_t index, std::string_view frontier) {
    line("frontier = {};", frontier);
    const Values& params = function_.blocks[block().edges[index].target].params;
    for (std::size_t i = 0; i < params.size(); ++i) {
      line("{} = {};", code_.operand(params[i]), from_word(type_of(params[i]), i == 0 ? "r.value" : passed(i)));
    }
    write_edge(index);
  }

  void write_recursion(const Inst& inst) {
    const Site& site = block_plan().site;
    put(own_returns_, "  if (KT_FIELD(u64, sp, 0) == (u64)&{}[{}]) {{ sp += {}; goto resume{}; }}\n", site_table(),
        site_count_, site.size(), site.entry);
    const std::string top = push_frame();
    write_parameter_copies({kEntry, inst.args});
    line("sp = {};", top);
    line("goto b{};", kEntry);
  }

  void write_call(const Inst& inst) {
    const bool has_frame = block_plan().site.entry != 0;
    if (recurs_by_jumps_ && inst.aux == id_) {
      write_recursion(inst);
    } else {
      line("r = {};", prepare_call(inst, has_frame ? push_frame() : ""));
    }
    if (has_frame) write_resumption();
    const bool may_leave = unit_.may_leave_thread(inst.aux);
    if (block().edges.size() == 2) {
      write_nested("if (KT_UNLIKELY(!r.frontier))", [&] {
        if (may_leave) line("if (KT_STACK_CHANGED) return r;");
        write_landing(1, "(char*)KT_FRONTIER");
      });
    } else if (may_leave || unit_.module().functions[inst.aux].may_raise) {
      write_nested("if (KT_UNLIKELY(!r.frontier))", [&] { write_return("r"); });
    }
    write_landing(0, "r.frontier");
  }

  void write_c_call(const Inst& inst) {
    std::vector<std::string> args = code_.operands(inst);
    if (block_plan().site.entry != 0) {
      args.insert(args.begin(), {"frontier", push_frame()});
      const bool leaves = leaves_thread(unit_.module(), unit_.module().c_functions[inst.aux]);
      line("{} {}({});", leaves ? "return" : "r =", unit_.suspending_wrapper(inst.aux), fmt::join(args, ", "));
      write_resumption();
      return write_landing(0, "r.frontier");
    }
    const bool allocates = unit_.module().c_functions[inst.aux].kind == CKind::Allocating;
    const Values& results = function_.blocks[block().edges[0].target].params;
    if (allocates) line("KT_FRONTIER = (u64)frontier;");
    const std::string call = unit_.call_c(inst.aux, args);
    line("{}{};", results.empty() ? "" : code_.operand(results[0]) + " = ", call);
    if (allocates) line("frontier = (char*)KT_FRONTIER;");
    write_edge(0);
  }

  static constexpr std::size_t kIndent = 2;

  Unit& unit_;
  const FunctionId id_;
  const Function& function_;
  const FramePlan& plan_;
  const std::uint32_t piece_;
  const bool recurs_by_jumps_;  // since resuming each of its frames from the trampoline would be dear
  Instructions code_;
  BlockId block_ = kNone;
  BlockId next_block_ = kNone;
  std::size_t indent_ = kIndent;
  std::size_t site_count_ = 0;
  std::size_t old_value_count_ = 0;
  std::vector<Value> c_parameters_;
  std::set<BlockId> elsewhere_;
  std::string saved_arguments_;
  std::string restored_arguments_;
  std::string old_values_;
  std::string sites_;
  std::string entries_;
  std::string own_returns_;
  std::string body_;
};

}  // namespace

void write_piece(Unit& unit, FunctionId id, const FramePlan& plan, std::uint32_t piece) {
  PieceWriter(unit, id, plan, piece).run();
}

}  // namespace kiloton::codegen_c
