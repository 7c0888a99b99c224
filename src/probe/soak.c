#include "probe/soak.h"

#include <math.h>

#include "plan/soak.h"
#include "util/stats.h"

/* Long against the gap between two runs, and short against a stall. */
#define RUN_NS (100 * BWS_MILLISECOND)
#define MAX_GROWTH 16.0
#define MAX_READING_GAP_NS (5 * BWS_SECOND)
#define READINGS_PER_INTERVAL 3

/* A stall is a stretch of runs that each take so much longer than the recent median, and that
 * together lose so much time. Intervals can be minutes long, and would not show one. */
#define RECENT_RUNS 63
#define RUNS_PER_MEDIAN 16
#define STALL_FACTOR 1.25
#define MIN_STALL_NS (200 * BWS_MILLISECOND)

typedef struct {
    double pass_ns[RECENT_RUNS], usual_pass_ns;
    size_t runs;
    double lost_ns; /* in the present stretch */
} pace;

typedef struct {
    const bws_soaker *soaker;
    const bws_task *task;
    pace pace;
    bws_interval open;
    int64_t paused_ns;
    int64_t now_ns, end_ns, interval_end_ns, reading_gap_ns, next_reading_ns;
    bws_timing total;
} soak;

/* Returns whether the run makes a new stall. */
static bool follow_pace(pace *p, int64_t own_ns, uint64_t passes)
{
    double usual_ns = p->usual_pass_ns * (double)passes, lost_before_ns = p->lost_ns;
    bool is_slow = p->runs && (double)own_ns > STALL_FACTOR * usual_ns;
    p->lost_ns = is_slow ? p->lost_ns + (double)own_ns - usual_ns : 0;

    p->pass_ns[p->runs++ % RECENT_RUNS] = (double)own_ns / (double)passes;
    if (p->runs < RUNS_PER_MEDIAN || p->runs % RUNS_PER_MEDIAN == 0) {
        double sorted[RECENT_RUNS];
        memcpy(sorted, p->pass_ns, sizeof sorted);
        p->usual_pass_ns = bws_median(sorted, BWS_MIN(p->runs, RECENT_RUNS));
    }
    return lost_before_ns < MIN_STALL_NS && p->lost_ns >= MIN_STALL_NS;
}

static uint64_t next_passes(const pace *p, uint64_t passes)
{
    double wanted = fmin(RUN_NS / p->usual_pass_ns, MAX_GROWTH * (double)passes);
    return (uint64_t)fmax(1, fmin(round(wanted), UINT32_MAX));
}

/* A run ends with its last thread, so it loses as much as any one of them does. */
static int64_t preempted_ns(const bws_task *task, const bws_timing *timing)
{
    int64_t most = 0;
    for (int i = 0; timing->threads && i < task->threads; i++)
        most = BWS_MAX(most, timing->threads[i].preempted_ns);
    return BWS_MIN(most, timing->duration_ns - 1);
}

static void open_interval(soak *s, size_t index)
{
    int64_t length_ns =
        bws_soak_interval_ns((int32_t)index, s->task->min_samples, s->end_ns - s->now_ns);
    s->open = (bws_interval){.sample.start_ns = s->now_ns};
    s->paused_ns = 0;
    s->interval_end_ns = s->now_ns + length_ns;
    s->reading_gap_ns = BWS_MIN(length_ns / READINGS_PER_INTERVAL, MAX_READING_GAP_NS);
    s->next_reading_ns = s->now_ns;
}

static void close_interval(soak *s, bws_samples *samples)
{
    s->open.sample.duration_ns = s->now_ns - s->open.sample.start_ns;
    s->open.paused_share = (double)s->paused_ns / (double)s->open.sample.duration_ns;
    s->open.sensors = bws_sensor_thread_take(s->soaker->sensors);
    BWS_PUSH(*samples, s->open.sample);
    s->soaker->report(s->soaker->context, &s->open);
}

static void add_run(soak *s, const bws_timing *timing, uint64_t passes)
{
    int64_t gap_ns = BWS_MAX(timing->first_start_ns - s->now_ns, 0),
            lost_ns = preempted_ns(s->task, timing);
    s->now_ns += gap_ns + timing->duration_ns;
    s->paused_ns += gap_ns + lost_ns;
    s->open.sample.bytes += timing->bytes;
    s->open.stalls += follow_pace(&s->pace, timing->duration_ns - lost_ns, passes);
    s->total.duration_ns += gap_ns + timing->duration_ns;
    s->total.bytes += timing->bytes;
    s->total.preempted_ns += timing->preempted_ns;
}

int bws_soak(const bws_soaker *soaker, const bws_task *task, int64_t instant_ns,
             bws_samples *samples, bws_outcome *outcome)
{
    soak s = {soaker, task};
    soaker->backend->observe(soaker->state, false, outcome);
    bool is_over = false;
    for (uint64_t passes = 1; !is_over; passes = next_passes(&s.pace, passes)) {
        bws_timing timing = {0};
        if (soaker->backend->run(soaker->state, passes, s.pace.runs ? 0 : instant_ns, &timing,
                                 outcome))
            return -1;
        if (timing.duration_ns <= 0)
            return bws_give_up_blameless(outcome,
                                         "the passes took no time, so the clock cannot be trusted");
        if (!s.pace.runs) {
            outcome->start_skew_ns = BWS_MAX(timing.last_start_ns - instant_ns, 0);
            s.now_ns = timing.first_start_ns;
            s.end_ns = s.now_ns + task->duration_ns;
            open_interval(&s, 0);
        }
        add_run(&s, &timing, passes);
        is_over = s.now_ns >= s.end_ns || atomic_load(&soaker->heartbeat->stop);
        if (is_over || s.now_ns >= s.interval_end_ns) {
            close_interval(&s, samples);
            open_interval(&s, samples->count);
        }
        if (!is_over && s.now_ns >= s.next_reading_ns) {
            bws_sensor_thread_ask(soaker->sensors);
            s.next_reading_ns = s.now_ns + s.reading_gap_ns;
        }
    }
    soaker->backend->observe(soaker->state, true, outcome);
    outcome->metrics.bytes = s.total.bytes;
    outcome->metrics.duration_ns = (double)s.total.duration_ns;
    outcome->preempted_cores =
        (double)BWS_MAX(s.total.preempted_ns, 0) / (double)s.total.duration_ns;
    return 0;
}

bws_soak_row bws_soak_row_of(const bws_interval *interval)
{
    return (bws_soak_row){.run = 1,
                          .start_ns = interval->sample.start_ns,
                          .duration_ns = interval->sample.duration_ns,
                          .bandwidth_bytes_per_s = bws_sample_rate(&interval->sample),
                          .paused_share = interval->paused_share,
                          .sensors = interval->sensors,
                          .stalls = interval->stalls};
}
