/* How much a sender keeps in flight, and in which messages, from the rate that it has seen. */
#ifndef BWS_PROBE_WINDOW_H
#define BWS_PROBE_WINDOW_H

#include "probe/port.h"

#define BWS_MAX_IN_FLIGHT 512 /* messages; of 1 MiB, they keep 800 Gb/s busy for 5 ms */

/* One turn of writes that go round and round a port's buffer. All zero is its start. */
typedef struct {
    int64_t posted_bytes, acknowledged_bytes;
    int in_flight; /* messages */
} bws_window;

/* The size of the message to post now, at `posted_bytes` modulo the buffer's size. It is 0 where
 * enough is in flight, and so the turn is over when that holds with nothing in flight. */
size_t bws_next_message_bytes(const bws_window *window, int64_t elapsed_ns);

#endif
