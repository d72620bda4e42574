// Relaxed atomic operations on 32-bit and 64-bit integers, for code that both devices run.
#pragma once

#include <atomic>
#include <type_traits>

#include "kernels/runtime/portable.hpp"

namespace rankwise {

#ifdef __CUDA_ARCH__
template <class T>
__device__ auto* cuda_word(T& word) {
  return reinterpret_cast<std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>*>(&word);
}
#endif

/// On a GPU it may give an older value, from this kernel or before it.
template <class T>
RANKWISE_PORTABLE T atomic_peek(T& word) {
#ifdef __CUDA_ARCH__
  return word;
#else
  return std::atomic_ref(word).load(std::memory_order_relaxed);
#endif
}

template <class T>
RANKWISE_PORTABLE void atomic_store(T& word, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  word = value;
#else
  std::atomic_ref(word).store(value, std::memory_order_relaxed);
#endif
}

// The rest return what the word held.

template <class T>
RANKWISE_PORTABLE T atomic_add(T& word, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicAdd(cuda_word(word), value));
#else
  return std::atomic_ref(word).fetch_add(value, std::memory_order_relaxed);
#endif
}

template <class T>
RANKWISE_PORTABLE T atomic_replace(T& word, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicCAS(cuda_word(word), expected, value));
#else
  std::atomic_ref(word).compare_exchange_strong(expected, value, std::memory_order_relaxed);
  return expected;
#endif
}

/// T is unsigned.
template <class T>
RANKWISE_PORTABLE T atomic_max(T& word, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicMax(cuda_word(word), value));
#else
  T held = atomic_peek(word);
  while (held < value &&
         !std::atomic_ref(word).compare_exchange_weak(held, value, std::memory_order_relaxed)) {
  }
  return held;
#endif
}

}  // namespace rankwise
