#include "src/io/hdf5/pickle.hpp"

#include <bit>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <cmath>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "kernels/runtime/error.hpp"
#include "src/io/text/numbers.hpp"
#include "src/io/text/strings.hpp"

namespace rankwise::io {

/// The stack machine of Python's module pickletools, for the instructions that data needs.
class Pickle::Machine {
 public:
  Machine(Pickle& pickle, std::string_view bytes) : pickle_(pickle), stack_(pickle.stack_), left_(bytes) {}

  void run() {
    for (uint8_t code = 0; (code = take(1).front()) != '.';) {
      if (!push_scalar(code) && !build(code) && !remember(code)) throw unreadable();
    }
    if (stack_.empty()) throw unreadable();
  }

 private:
  using Kind = Pickled::Kind;

  Refusal unreadable() const {
    return bad_input("{} holds Python objects that are damaged, or neither text nor numbers",
                     pickle_.origin_);
  }

  std::string_view take(uint64_t count) {
    if (count > left_.size()) throw unreadable();
    return std::exchange(left_, left_.substr(count)).substr(0, count);
  }
  std::string_view take_line() {
    const std::string_view line = take(left_.find('\n'));
    take(1);
    return line;
  }
  uint64_t take_unsigned(size_t bytes) {
    uint64_t number = 0;
    if (bytes > sizeof number) throw unreadable();
    std::memcpy(&number, take(bytes).data(), bytes);
    return number;
  }
  std::string take_signed(size_t bytes) {
    const uint64_t bits = take_unsigned(bytes);
    const size_t spare = bytes == 0 ? 0 : 64 - 8 * bytes;
    return std::to_string(static_cast<int64_t>(bits << spare) >> spare);
  }

  /// Latin-1, with escapes for all other letters.
  std::string take_escaped_text() {
    std::u32string letters;
    for (std::string_view line = take_line(); !line.empty();) {
      const size_t digits = line.starts_with("\\u") ? 4 : line.starts_with("\\U") ? 8 : 0;
      uint32_t letter = static_cast<uint8_t>(line.front());
      if (digits > 0 && (line.size() < digits + 2 ||
                         std::from_chars(&line[2], &line[2] + digits, letter, 16).ec != std::errc()))
        throw unreadable();
      letters += static_cast<char32_t>(letter);
      line.remove_prefix(digits > 0 ? digits + 2 : 1);
    }
    return boost::locale::conv::utf_to_utf<char>(letters);
  }

  bool push(Kind kind, std::string_view text = {}, std::vector<Pickled*> items = {}) {
    pickle_.values_.push_back(std::make_unique<Pickled>(Pickled{kind, std::string(text), std::move(items)}));
    stack_.push_back(pickle_.values_.back().get());
    return true;
  }
  std::vector<Pickled*> pop(size_t count) {
    if (count > stack_.size()) throw unreadable();
    std::vector<Pickled*> items(stack_.end() - static_cast<int64_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }
  std::vector<Pickled*> pop_to_mark() {
    if (marks_.empty()) throw unreadable();
    const size_t mark = marks_.back();
    marks_.pop_back();
    return pop(stack_.size() - mark);
  }
  Pickled& top() const {
    if (stack_.empty()) throw unreadable();
    return *stack_.back();
  }
  bool extend(const std::vector<Pickled*>& items) {
    top().items.insert(top().items.end(), items.begin(), items.end());
    return true;
  }

  bool push_scalar(uint8_t code) {
    switch (code) {
      case 'N': return push(Kind::none);
      case 0x88: return push(Kind::number, "True");
      case 0x89: return push(Kind::number, "False");
      case 'K': return push(Kind::number, std::to_string(take_unsigned(1)));
      case 'M': return push(Kind::number, std::to_string(take_unsigned(2)));
      case 'J': return push(Kind::number, take_signed(4));
      case 0x8A: return push(Kind::number, take_signed(take_unsigned(1)));
      case 'I':
      case 'L':
      case 'F': {
        const std::string_view line = take_line();
        return push(Kind::number, line == "01"   ? "True"
                                  : line == "00" ? "False"
                                                 : line.substr(0, line.find('L')));
      }
      case 'G': {
        const auto real = std::bit_cast<double>(__builtin_bswap64(take_unsigned(8)));
        return push(Kind::number,
                    std::isnan(real) ? "" : fmt::to_string(real) + (is_exact_integer(real) ? ".0" : ""));
      }
      case 'V': return push(Kind::text, take_escaped_text());
      case 'U':
      case 0x8C: return push(Kind::text, take(take_unsigned(1)));
      case 'T':
      case 'X': return push(Kind::text, take(take_unsigned(4)));
      case 0x8D: return push(Kind::text, take(take_unsigned(8)));
      case 'C': return push(Kind::bytes, take(take_unsigned(1)));
      case 'B': return push(Kind::bytes, take(take_unsigned(4)));
      case 0x8E:
      case 0x96: return push(Kind::bytes, take(take_unsigned(8)));
      default: return false;
    }
  }

  bool build(uint8_t code) {
    switch (code) {
      case '(': marks_.push_back(stack_.size()); return true;
      case ')':
      case ']':
      case '}': return push(Kind::list);
      case 't':
      case 'l':
      case 'd': return push(Kind::list, {}, pop_to_mark());
      case 0x85:
      case 0x86:
      case 0x87: return push(Kind::list, {}, pop(code - 0x84));
      case 'a':
      case 'b': return extend(pop(1));
      case 's': return extend(pop(2));
      case 'e':
      case 'u': return extend(pop_to_mark());
      case 'c': take_line(); return push(Kind::object, take_line());
      case 0x93: return push(Kind::object, pop(2).back()->text);
      case 'R':
      case 0x81: {
        const std::vector<Pickled*> call = pop(2);
        return push(Kind::object, call.front()->text, call);
      }
      default: return false;
    }
  }

  bool remember(uint8_t code) {
    const auto decimal = [&] { return static_cast<uint64_t>(parse_integer(take_line()).value_or(-1)); };
    switch (code) {
      case 0x80: take(1); return true;  // the protocol
      case 0x95: take(8); return true;  // a frame
      case 0x94: memo_.emplace(memo_.size(), &top()); return true;
      case 'p':
      case 'q':
      case 'r': memo_[code == 'p' ? decimal() : take_unsigned(code == 'q' ? 1 : 4)] = &top(); return true;
      case 'g':
      case 'h':
      case 'j': {
        const auto found = memo_.find(code == 'g' ? decimal() : take_unsigned(code == 'h' ? 1 : 4));
        if (found != memo_.end()) stack_.push_back(found->second);
        return found != memo_.end();
      }
      default: return false;
    }
  }

  Pickle& pickle_;
  std::vector<Pickled*>& stack_;
  std::string_view left_;
  std::vector<size_t> marks_;
  std::unordered_map<uint64_t, Pickled*> memo_;
};

const Pickled* Pickled::find(std::string_view key) const {
  for (size_t index = 0; index + 1 < items.size(); index += 2) {
    if (items[index]->text == key) return items[index + 1];
  }
  return nullptr;
}

Pickle::Pickle(std::string_view bytes, std::string origin) : origin_(std::move(origin)) {
  Machine(*this, bytes).run();
}

std::vector<std::string> Pickle::texts(const Pickled& list) const {
  // The elements of an array are the last part of its state.
  const bool is_array =
      list.kind == Pickled::Kind::object && !list.items.empty() && !list.items.back()->items.empty();
  const Pickled& elements = is_array ? *list.items.back()->items.back() : list;
  if (elements.kind != Pickled::Kind::list) throw bad_input("{} holds no list of Python's texts", origin_);
  std::vector<std::string> found;
  for (const Pickled* element : elements.items) {
    const bool is_gap =
        element->kind == Pickled::Kind::object && (element->text == "NA" || element->text == "_nat_unpickle");
    if (!is_gap && (element->kind == Pickled::Kind::object || element->kind == Pickled::Kind::list))
      throw bad_input("{} holds Python objects other than text and numbers; save them with astype(str)",
                      origin_);
    require_utf8(found.emplace_back(is_gap ? "" : element->text), origin_);
  }
  return found;
}

}  // namespace rankwise::io
