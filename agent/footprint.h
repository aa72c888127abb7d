// Keeps the agent's resident memory to what it goes on using.
#pragma once

namespace headroom {

// Unmaps the code that only start-up ran, in the libraries above all. What is needed again is read back from the page
// cache, and the rest no longer looks busy to the kernel.
void forget_startup_code();

// Gives the heap's free pages back to the kernel.
void release_free_memory();

}  // namespace headroom
