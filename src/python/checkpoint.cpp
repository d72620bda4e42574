// The command's kind of checkpoint file, for a call from Python.
#include <nanobind/ndarray.h>

#include <algorithm>

#include "src/io/checkpoints/checkpoint_file.hpp"
#include "src/io/checkpoints/fingerprint.hpp"
#include "src/python/session.hpp"

namespace rankwise::python {
namespace {

/// The file votes among its own duplicate of the ranks, so all of them leave a step with the same error.
class CallCheckpoint final : public Checkpoint {
 public:
  /// Collective, and `close` must follow.
  explicit CallCheckpoint(std::optional<int> communicator) : world_(communicator_of(communicator), nullptr) {}

  /// Collective.
  void open(const std::string& path, const io::CheckpointFile::Identity& identity, double every,
            double time_limit) {
    const auto should_stop = [this, time_limit, since_start = Stopwatch()](bool is_finished) {
      const int is_late = !is_finished && since_start.seconds() >= time_limit ? 1 : 0;
      return has_stopped_ = std::ranges::max(world_.all_gather(is_late)) != 0;
    };
    together([&] {
      file_.emplace(world_, path, io::CheckpointOptions{every, should_stop});
      file_->claim(identity);
      if (world_.is_root()) file_->remove_leftovers();
    });
  }

  /// Collective. The file goes once its work has been returned.
  void close(bool is_finished) {
    if (is_finished)
      together([&] {
        if (world_.is_root()) file_->remove();
      });
    file_.reset();
    world_.agree();
    world_.close();
  }

  bool has_stopped() const { return has_stopped_; }

  std::string name() const override { return file_->name(); }
  State state() const override { return file_->state(); }
  void read(int64_t offset, std::span<std::byte> bytes) override { file_->read(offset, bytes); }
  void write(int64_t offset, std::span<const std::byte> rows, int64_t row_bytes) override {
    file_->write(offset, rows, row_bytes);
  }
  Due what_is_due(bool is_finished) override { return file_->what_is_due(is_finished); }
  void reserve(double bytes) override {
    together([&] { file_->reserve(bytes); });
  }
  void start_anew() override {
    together([&] { file_->start_anew(); });
  }
  void commit(const State& state) override {
    together([&] { file_->commit(state); });
  }
  void refresh() override {
    together([&] { file_->refresh(); });
  }

 private:
  void together(const std::function<void()>& step) {
    try {
      step();
      world_.agree();
    } catch (const AgreedRefusal&) {
      throw;
    } catch (const Refusal& own) {
      throw world_.agree_to_refuse(own);
    } catch (const Fault& own) {
      throw world_.agree_to_refuse(out_of_resources("{}", own.what()));
    }
  }

  World world_;
  std::optional<io::CheckpointFile> file_;
  bool has_stopped_ = false;
};

}  // namespace

void bind_checkpoint(nb::module_& module) {
  using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
  const nb::class_<Checkpoint> base(module, "CheckpointBase");
  nb::class_<CallCheckpoint, Checkpoint>(module, "Checkpoint")
      .def(nb::init<std::optional<int>>(), nb::arg().none())
      .def("open", &CallCheckpoint::open, WithoutGil())
      .def("close", &CallCheckpoint::close, WithoutGil())
      .def_prop_ro("has_stopped", &CallCheckpoint::has_stopped);
  module.def("checksum_of_rows",
             [](const nb::ndarray<const uint8_t, nb::ndim<2>, nb::c_contig>& rows, int64_t first) {
               return io::checksum_of_rows(rows.data(), Range{0, rows.shape_ptr()[0]}.shifted(first),
                                           rows.shape_ptr()[1]);
             });
}

}  // namespace rankwise::python
