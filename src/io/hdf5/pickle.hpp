// Python's pickles, read as plain data. Nothing that one names is ever run.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rankwise::io {

struct Pickled {
  enum class Kind { none, number, text, bytes, list, object };

  Kind kind = Kind::none;
  std::string text = {};  ///< Also of a number or a boolean, as Python prints it. That of NaN is empty.
  /// Of a tuple or a list; the keys and values of a dictionary in turn; or how an object is made, and its
  /// state.
  std::vector<Pickled*> items = {};

  /// The value of a dictionary's key, or null.
  const Pickled* find(std::string_view key) const;
};

/// Owns its values, which may refer to each other.
class Pickle {
 public:
  /// Refuses what it cannot read, saying that it comes from `origin`.
  Pickle(std::string_view bytes, std::string origin);

  const Pickled& value() const { return *stack_.back(); }
  /// The elements of a list, or of a NumPy array of objects in C order. A missing one is empty.
  std::vector<std::string> texts(const Pickled& list) const;

 private:
  class Machine;

  std::string origin_;
  std::vector<std::unique_ptr<Pickled>> values_;
  std::vector<Pickled*> stack_;
};

}  // namespace rankwise::io
