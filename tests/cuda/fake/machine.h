/* The host that the fake CUDA runtime and the fake NVML both describe.
 *
 *   FAKE_GPUS    how many GPUs it has; GPU N is at PCI address 0000:N8:00.0
 *   FAKE_QUIRKS  HOST:GPU:NAME[:VALUE],...; HOST and GPU (its number) are shell patterns
 *
 * Quirks of the host, whose GPU is *:
 *   driver:12020  the driver's CUDA version; 0 for none    no-nvml   NVML does not start
 *   mpi-opens     MPI opens the GPUs unless told not to    mpi-always-opens
 *   container     NVML gives another namespace's PIDs      version:570   the driver's own
 * Of a GPU:
 *   absent      neither CUDA nor NVML lists it             mig:3     it has that many slices
 *   sm:80       its architecture; 90 by default            mps       it is shared through MPS
 *   slow:0.7    its memory runs at that share              lanes:8   its link, and so its speed
 *   uplink      GPUs 2N and 2N + 1 share one x16 link      coherent  as on GH200
 *   exclusive   only one process may use it                prohibited, no-peers
 *   ecc:3, uncorrected:1, ecc-growth:2 (a reading), remap-pending, remap-failed, throttle:64,
 *   clock:1500, memory-clock:2000, watts:400, nvlinks:17 (of 18), others:1   what NVML reports
 *   replays:20, nvlink-errors:2   how much those counters grow with each reading
 *   celsius:85, draw:650 (watts)   likewise, under load  real-time   waiting takes its work's time
 *   xid:63      that event is waiting     throttled:0.5   heat slows it for that share of the time
 *   nvml-ms:30  how long each NVML call takes              nvmlDeviceGetClockInfo:3   its error
 *   flip        a bit of its memory flips after a sample   idle      its kernels do nothing
 *   registers:80   what each kernel needs a thread, which limits its blocks
 *   cudaMalloc:2   any runtime function fails with that error; -1 hangs, and -2 crashes */
#ifndef BWS_TESTS_FAKE_MACHINE_H
#define BWS_TESTS_FAKE_MACHINE_H

#include <stdbool.h>
#include <stddef.h>

#define FAKE_MAX_GPUS 8
#define FAKE_MAX_SLICES 7
#define FAKE_MAX_MARKS 16
#define FAKE_NVLINKS 18
#define FAKE_FIRST_INSTANCE 7 /* MIG instances are not numbered from 0 */

/* Time is counted from the bytes that are moved. Low rates keep the work of a sample small. */
#define FAKE_MEMORY_BYTES_PER_S 4e6
#define FAKE_LINK_BYTES_PER_S 1e6
#define FAKE_PEAK_BYTES_PER_S 5.12e6

typedef struct {
    int gpu, slice; /* the slice is -1 for a whole GPU */
} fake_device;

int fake_gpu_count(void);

/* Its value, which is 1 where none is given; `otherwise` where the GPU lacks the quirk. */
double fake_quirk(int gpu, const char *name, double otherwise);

/* False where it is `absent`, or a cgroup closes its device file, $FAKE_ROOT/dev/nvidiaN. */
bool fake_is_listed(int gpu);

void fake_uuid_bytes(fake_device device, char bytes[16]);
void fake_uuid(fake_device device, char text[48]);
bool fake_find_uuid(const char *text, fake_device *device);

/* Whether this process has work queued. */
extern bool fake_is_busy;
extern double fake_queued_ms;

/* What processes must know of each other is in empty files under $FAKE_ROOT, one for each process
 * that has set the mark on that GPU. */
void fake_mark(const char *name, int gpu, bool is_set);
/* Gives those that have, and returns their number. */
unsigned fake_marked_by(const char *name, int gpu, unsigned pids[FAKE_MAX_MARKS]);

/* What the runtime was asked to do, for tests to look at. */
typedef struct {
    int launches, contexts, allocations, pinned_ranges;
    size_t set_aside_bytes, window_bytes;
    bool lines_persist;
    int hit_property, miss_property;
} fake_ledger;

extern fake_ledger fake_seen;

#endif
