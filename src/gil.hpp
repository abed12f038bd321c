// Working without the GIL.
#pragma once

#include <pybind11/pybind11.h>
#include <unistd.h>

#include <exception>

#include "runtime/job.hpp"

namespace ecbatch::python {

// Releases the GIL for its lifetime. Before 3.14, Python ends a daemon thread that asks for the GIL
// during shutdown by unwinding its stack, which aborts the process from inside pybind11's own
// guard. Here such a thread sleeps until the process is gone, as it does in later versions.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  ~WithoutGil() { acquire(); }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

  // Lets Ctrl-C through, and tells `progress`, if there is one, the rows that are done. Only for
  // the thread that made this.
  Poll poll(pybind11::handle progress = {}) {
    return [this, progress](u64 done) {
      with_gil([&] {
        if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
        if (progress && !progress.is_none()) progress(done);
      });
    };
  }

 private:
  template <class Task>
  void with_gil(Task task) {
    acquire();
    try {
      task();
    } catch (const std::exception&) {
      PyEval_SaveThread();
      throw;
    } catch (...) {
      sleep_for_ever();
    }
    PyEval_SaveThread();
  }

  void acquire() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      sleep_for_ever();
    }
  }

  [[noreturn]] static void sleep_for_ever() {
    for (;;) pause();
  }

  PyThreadState* state_;
};

}  // namespace ecbatch::python
