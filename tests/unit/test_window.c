/* A turn's window, on a modelled link with a rate, a round trip and a first burst. */
#include <math.h>

#include "probe/window.h"
#include "unit/testing.h"

typedef struct {
    double bits_per_s, round_trip_ns, burst_bytes;
    double wake_ns; /* the sender looks at its completions this often */
} link_model;

/* Returns the turn's duration. */
static double play(const link_model *link, bws_window *window)
{
    struct {
        double done_ns;
        size_t bytes;
    } queue[BWS_MAX_IN_FLIGHT];
    size_t posted = 0, done = 0;
    double now = 0, free_ns = 0, burst = link->burst_bytes;
    for (;;) {
        for (size_t bytes; (bytes = bws_next_message_bytes(window, (int64_t)now)); posted++) {
            assert_true((size_t)window->posted_bytes % BWS_PORT_BUFFER_BYTES + bytes <=
                        BWS_PORT_BUFFER_BYTES);
            assert_true(++window->in_flight <= BWS_MAX_IN_FLIGHT);
            window->posted_bytes += (int64_t)bytes;
            free_ns = fmax(free_ns, now) + fmax((double)bytes - burst, 0) * 8e9 / link->bits_per_s;
            burst = fmax(burst - (double)bytes, 0);
            queue[posted % BWS_MAX_IN_FLIGHT].done_ns = free_ns + link->round_trip_ns;
            queue[posted % BWS_MAX_IN_FLIGHT].bytes = bytes;
        }
        if (done == posted)
            return now;
        now = queue[done % BWS_MAX_IN_FLIGHT].done_ns + link->wake_ns;
        for (; done < posted && queue[done % BWS_MAX_IN_FLIGHT].done_ns <= now; done++) {
            window->in_flight--;
            window->acknowledged_bytes += (int64_t)queue[done % BWS_MAX_IN_FLIGHT].bytes;
        }
    }
}

TEST(a_turn_fills_any_link_and_ends_on_time)
{
    static const link_model links[] = {{1e7, 1e6, 0, 1e5},  {1e7, 1e5, 65536, 1e5},
                                       {1e9, 1e5, 0, 1e5},  {1e11, 3e3, 0, 2e4},
                                       {8e11, 3e3, 0, 2e4}, {8e11, 1e5, 0, 2e4}};
    EACH_ROW (link, links) {
        bws_window window = {0};
        double duration_ns = play(link, &window),
               share = ((double)window.acknowledged_bytes - link->burst_bytes) * 8e9 / duration_ns /
                       link->bits_per_s;
        if (share < 0.99 || share > 1 || duration_ns < 0.98 * BWS_TURN_NS ||
            duration_ns > BWS_TURN_NS + BWS_TURN_GAP_NS)
            fail_msg("%g bit/s: %g of it, in %g ms", link->bits_per_s, share, duration_ns / 1e6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_turn_fills_any_link_and_ends_on_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
