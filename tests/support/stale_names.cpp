// Preloaded, it acts as an NFS client that remembers the file "saved" as absent until a folder is opened.
#include <linux/fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstring>

extern "C" int open(const char* path, int flags, ...) {  // NOLINT(cert-dcl50-cpp): as the C library has it
  static thread_local bool is_fresh = false;
  va_list rest;
  va_start(rest, flags);
  const int mode = (flags & O_CREAT) != 0 ? va_arg(rest, int) : 0;  // NOLINT(clang-analyzer-valist.*)
  va_end(rest);
  const bool is_stale = !is_fresh && std::strcmp(path, "saved") == 0;
  is_fresh = (flags & O_DIRECTORY) != 0;
  if (!is_stale) return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
  errno = ENOENT;
  return -1;
}
