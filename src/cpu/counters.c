#include "cpu/device.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/files.h"
#include "util/units.h"

int bws_counter_open(uint32_t type, uint64_t event)
{
    /* Pinned: a counter that had to share the hardware would only give an estimate. */
    struct perf_event_attr attributes = {.type = type,
                                         .size = sizeof attributes,
                                         .config = event,
                                         .pinned = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int64_t bws_counter_read(int counter)
{
    int64_t count;
    return counter >= 0 && read(counter, &count, sizeof count) == sizeof count ? count : -1;
}

int64_t bws_busy_ns(const char *stat_path, const bws_cpu_set *cpus)
{
    enum { IDLE = 3, IO_WAIT = 4, FIELDS = 7 };
    if (bws_cpu_set_next(cpus, -1) < 0)
        return 0;
    bws_buffer stat = {0};
    int64_t ticks = bws_read_file(stat_path, 16 * BWS_MIB, &stat, NULL);
    for (char *at = stat.at; ticks >= 0 && (at = strstr(at, "\ncpu"));) {
        int cpu = (int)strtol(at + strlen("\ncpu"), &at, 10);
        for (int field = 0; field < FIELDS && bws_cpu_set_has(cpus, cpu); field++) {
            int64_t spent = strtoll(at, &at, 10);
            ticks += field == IDLE || field == IO_WAIT ? 0 : spent;
        }
    }
    free(stat.at);
    return ticks < 0 ? -1 : ticks * (BWS_SECOND / sysconf(_SC_CLK_TCK));
}
