// Every thread's CPU time and every interrupt's count, as /proc shows them at one moment.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/cpu_set.h"

namespace headroom {

struct CpuActivity {
  struct Thread {
    int pid = 0;
    int last_cpu = 0;
    double seconds = 0;  // a main thread's include those of the children that it has waited for
    bool of_kernel = false;
    std::string name;
  };
  struct Interrupt {
    std::string handler;
    std::map<int, std::int64_t> counts;  // by CPU
  };

  std::unordered_map<int, Thread> threads;  // by thread id
  std::map<int, Interrupt> interrupts;      // those of devices, by number
};

// Counts interrupts only on `cpus`. Reads a file for each thread of the machine, which is too much for every sample.
CpuActivity read_cpu_activity(const std::string& proc_path, const CpuSet& cpus);

}  // namespace headroom
