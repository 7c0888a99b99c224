/* Binding threads and memory, and reading both back. It asks the kernel directly, since hwloc's
 * calls succeed and do nothing on a topology that came from a file. */
#ifndef BWS_PROBE_BINDING_H
#define BWS_PROBE_BINDING_H

#include <stddef.h>

#include "probe/backend.h"

/* Of the calling thread. Returns an errno value. */
int bws_pin_thread(int cpu);
bool bws_thread_is_pinned(int cpu);

/* Keeps a rank's own wake-ups on its own device, and off its neighbours'. */
void bws_pin_rank(const bws_target *target);

/* Host memory for buffers. All zero holds none. */
typedef struct {
    char *start;
    size_t bytes;
    int numa_index; /* -1 where it is not bound */
} bws_arena;

/* Untouched, on huge pages where the kernel grants them, and bound strictly to the domain. With
 * `only_domain`, a kernel that forbids binding is no obstacle. */
int bws_arena_map(bws_arena *arena, size_t bytes, int numa_index, bool only_domain,
                  bws_outcome *outcome);
void bws_arena_unmap(bws_arena *arena);

/* Fails where the kernel put some of the first `bytes` elsewhere. Records the huge pages. */
int bws_arena_check(const bws_arena *arena, size_t bytes, bws_outcome *outcome);

#endif
