#include <atomic>
#include <numeric>

#include "kernels/runtime/buffer.hpp"
#include "tests/support/machines.hpp"

namespace rankwise::testing {
namespace {

using Values = std::vector<int64_t>;

/// What `from` has for `to`. Some lists are empty, and the values need all 64 bits.
Values message(int from, int to) {
  Values values(int64_t{7} * ((from + 2 * to) % 4));
  std::iota(values.begin(), values.end(), -(int64_t{1} << 40) * from + 100 * int64_t{to});
  return values;
}

class TransportOnRanks : public MachineTest {
 protected:
  /// Runs `test` on the machine's transport, and on one that must cut every transfer into tiny messages.
  template <class Test>
  static void on_both(Test test) {
    test(context().transport);
    test(*make_mpi_transport(world(), world().data_channel(16)));
  }
};

TEST_P(TransportOnRanks, BroadcastsFromEveryRoot) {
  on_both([](Transport& transport) {
    for (int root = 0; root < world().size(); ++root) {
      const Values expected = message(root, 1);
      const Buffer<int64_t> data(context().device,
                                 world().rank() == root ? expected : Values(expected.size()));
      transport.start_broadcast(context().stream(), data.span().as<std::byte>(), root);
      transport.await();
      EXPECT_EQ(context().stream().download(data.span()), expected);
    }
  });
}

TEST_P(TransportOnRanks, Reduces) {
  on_both([](Transport& transport) {
    constexpr int64_t large = int64_t{1} << 50;
    const int64_t last = world().size() - 1;
    const int64_t total = last * (last + 1) / 2;
    const auto reduced = [&](Reduction reduction) {
      const int64_t rank = world().rank();
      const Buffer<int64_t> values(context().device, Values{rank, -rank * large, 1});
      transport.all_reduce(context().stream(), values.span(), reduction);
      return context().stream().download(values.span());
    };
    EXPECT_EQ(reduced(Reduction::sum), (Values{total, -total * large, last + 1}));
    EXPECT_EQ(reduced(Reduction::min), (Values{0, -last * large, 1}));
    EXPECT_EQ(reduced(Reduction::max), (Values{last, 0, 1}));
  });
}

TEST_P(TransportOnRanks, ExchangesListsOfAnyLength) {
  on_both([](Transport& transport) {
    std::vector<Buffer<int64_t>> buffers;
    std::vector<Bytes> sends;
    std::vector<Bytes> receives;
    for (int peer = 0; peer < world().size(); ++peer) {
      sends.push_back(
          buffers.emplace_back(context().device, message(world().rank(), peer)).span().as<std::byte>());
      receives.push_back(buffers.emplace_back(context().device, std::ssize(message(peer, world().rank())))
                             .span()
                             .as<std::byte>());
    }
    transport.all_to_all(context().stream(), sends, receives);
    for (int peer = 0; peer < world().size(); ++peer) {
      EXPECT_EQ(context().stream().download(receives[peer].as<int64_t>()), message(peer, world().rank()));
    }
  });
}

TEST_P(TransportOnRanks, GathersInPlace) {
  on_both([](Transport& transport) {
    Values expected;
    Values own;
    std::vector<Range> shares;
    for (int rank = 0; rank < world().size(); ++rank) {
      const int64_t begin = 8 * std::ssize(expected);
      for (const int64_t value : message(rank, 1)) {
        expected.push_back(value);
        own.push_back(rank == world().rank() ? value : -1);
      }
      shares.push_back({begin, 8 * std::ssize(expected)});
    }
    const Buffer<int64_t> data(context().device, own);
    transport.all_gather(context().stream(), data.span().as<std::byte>(), shares);
    EXPECT_EQ(context().stream().download(data.span()), expected);
  });
}

INSTANTIATE_TEST_SUITE_P(, TransportOnRanks, each_transport(), machine_name);

TEST(WorldOnRanks, GathersListsAndText) {
  const auto lists = world().all_gather_lists(message(world().rank(), 1));
  for (int rank = 0; rank < world().size(); ++rank) {
    EXPECT_EQ(lists[rank], message(rank, 1));
    const std::string own(world().rank() + 1, 'x');
    EXPECT_EQ(world().broadcast(own, rank), std::string(rank + 1, 'x'));
    EXPECT_EQ(world().send_to_root(own, rank), std::string(world().is_root() ? rank + 1 : 0, 'x'));
  }
}

TEST(WorldOnRanks, GathersListsOnBothSidesOfWhatAVoteCarries) {
  for (size_t length = 44; length < 52; ++length) {
    const auto text_of = [&](int rank) {
      return std::string(length - rank % 2, static_cast<char>('a' + rank));
    };
    const std::vector<std::string> texts = world().all_gather_text(text_of(world().rank()));
    for (int rank = 0; rank < world().size(); ++rank) EXPECT_EQ(texts[rank], text_of(rank));
  }
}

TEST(WorldOnRanks, ExchangesListsOfAnyLength) {
  std::vector<Values> sends(world().size());
  for (int peer = 0; peer < world().size(); ++peer) sends[peer] = message(world().rank(), peer);
  const std::vector<Values> received = world().all_to_all(sends);
  for (int peer = 0; peer < world().size(); ++peer) EXPECT_EQ(received[peer], message(peer, world().rank()));
}

TEST(WorldOnRanks, LowestRefusalReachesRanksThatAreInACollective) {
  const int first = world().size() / 2;
  const auto outcome = [&]() -> std::pair<ExitStatus, std::string> {
    try {
      if (world().rank() >= first) throw world().agree_to_refuse(bad_input("from {}", world().rank()));
      world().all_gather(1);
    } catch (const AgreedRefusal& refusal) {
      return {refusal.status(), refusal.what()};
    }
    return {};
  };
  EXPECT_EQ(outcome(), std::pair(ExitStatus::bad_input, "from " + std::to_string(first)));
  EXPECT_NO_THROW(world().agree());
}

TEST(Watchdog, NamesTheWaitThatDoesNotEnd) {
  std::string cause;
  std::atomic<bool> raised = false;
  Watchdog watchdog([&](const std::string& text) {
    cause = text;
    raised = true;
  });
  watchdog.set_timeout(0.01);
  watchdog.watch("a panel", [&] { poll_until([&] { return raised.load(); }); });
  EXPECT_NE(cause.find("for a panel"), std::string::npos) << cause;
}

TEST(WorldOnRanks, BorrowsAnyCommunicatorAndLeavesItsMessagesAlone) {
  if (world().size() == 1) {
    EXPECT_EQ(World(MPI_COMM_NULL, {}).all_gather_text("alone"), std::vector<std::string>{"alone"});
    return;
  }
  const int parity = world().rank() % 2;
  MPI_Comm half = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split(MPI_COMM_WORLD, parity, 0, &half), "MPI_Comm_split");
  // The owner's receive would take any message that went through its communicator.
  int64_t caught = 0;
  MpiRequests pending;
  check_mpi(MPI_Irecv(&caught, 1, MPI_INT64_T, MPI_ANY_SOURCE, MPI_ANY_TAG, half, pending.add()),
            "MPI_Irecv");

  World guest(half, [](const std::string& cause) { ADD_FAILURE() << cause; });
  Values expected;
  for (int rank = parity; rank < world().size(); rank += 2) expected.push_back(rank);
  EXPECT_EQ(guest.all_gather_joined(Values{world().rank()}), expected);
  const int64_t last_word = 77;
  check_mpi(MPI_Send(&last_word, 1, MPI_INT64_T, guest.rank(), 0, half), "MPI_Send");
  guest.close();

  pending.wait();
  EXPECT_EQ(caught, last_word);
  check_mpi(MPI_Comm_free(&half), "MPI_Comm_free");
}

}  // namespace
}  // namespace rankwise::testing
