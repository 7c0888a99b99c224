#include "probe/window.h"

#include <math.h>

#define PACKET_BYTES 4096 /* the largest that RDMA has */
#define MIN_WINDOW_BYTES (8 * PACKET_BYTES)
#define WINDOW_NS (100 * BWS_MILLISECOND) /* the link stays busy while the sender is held up */
#define MESSAGES_PER_WINDOW 8

size_t bws_next_message_bytes(const bws_window *window, int64_t elapsed_ns)
{
    double acknowledged = (double)window->acknowledged_bytes,
           pending = (double)window->posted_bytes - acknowledged,
           bytes_per_ns = acknowledged / (double)BWS_MAX(elapsed_ns, 1);
    /* It at most doubles with each round trip, since a link may take a first burst faster than it
     * can go on. */
    double wanted = fmax(fmin(bytes_per_ns * WINDOW_NS, acknowledged), MIN_WINDOW_BYTES);
    bool fills_turn = acknowledged && pending >= bytes_per_ns * (double)(BWS_TURN_NS - elapsed_ns);
    if (fills_turn || pending >= wanted || window->in_flight == BWS_MAX_IN_FLIGHT)
        return 0;
    size_t bytes = (size_t)(wanted / MESSAGES_PER_WINDOW / PACKET_BYTES) * PACKET_BYTES;
    return BWS_MIN(bytes,
                   BWS_PORT_BUFFER_BYTES - (size_t)window->posted_bytes % BWS_PORT_BUFFER_BYTES);
}
