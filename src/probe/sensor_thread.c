#include "probe/sensor_thread.h"

#include <math.h>
#include <semaphore.h>

#include "topology/sensors.h"
#include "util/clock.h"
#include "util/timed_call.h"

#define STOP_TIMEOUT_NS (500 * BWS_MILLISECOND)

typedef struct {
    double sum, count;
} mean;

struct bws_sensor_thread {
    const bws_backend *backend;
    void *state;
    const bws_target *target;
    const char *sysfs_root;
    pthread_t thread;
    sem_t asked;
    atomic_bool is_over;
    pthread_mutex_t lock; /* over the means; never held during a reading */
    mean clock, temperature, power, memory_temperature, power_share, throttled_share;
};

static void add_value(mean *to, double value)
{
    if (!isnan(value))
        *to = (mean){to->sum + value, to->count + 1};
}

static double take_mean(mean *of)
{
    double value = of->count ? of->sum / of->count : NAN;
    *of = (mean){0};
    return value;
}

/* Requests that came during a slow reading count as one. */
static bool await_request(bws_sensor_thread *self)
{
    sem_wait(&self->asked);
    while (sem_trywait(&self->asked) == 0)
        continue;
    return !atomic_load(&self->is_over);
}

static void *serve(void *argument)
{
    bws_sensor_thread *self = argument;
    bws_cpu_sensors *files =
        self->backend->read_sensors
            ? NULL
            : bws_cpu_sensors_find(self->sysfs_root, self->target->cpus, self->target->cpu_count);
    while (await_request(self)) {
        bws_sensor_values seen = files ? bws_cpu_sensors_read(files, bws_now_ns())
                                       : self->backend->read_sensors(self->state);
        pthread_mutex_lock(&self->lock);
        add_value(&self->clock, seen.clock_hz);
        add_value(&self->temperature, seen.temperature_celsius);
        add_value(&self->power, seen.power_watts);
        add_value(&self->memory_temperature, seen.memory_temperature_celsius);
        add_value(&self->power_share, seen.power_share);
        add_value(&self->throttled_share, seen.throttled_share);
        pthread_mutex_unlock(&self->lock);
    }
    bws_cpu_sensors_destroy(files);
    return NULL;
}

bws_sensor_thread *bws_sensor_thread_start(const bws_backend *backend, void *state,
                                           const bws_target *target, const char *sysfs_root)
{
    if (!backend->read_sensors && !(sysfs_root && target->kind == BWS_KIND_NUMA))
        return NULL;
    bws_sensor_thread *self = bws_alloc(1, sizeof *self);
    *self =
        (bws_sensor_thread){backend, state, target, sysfs_root, .lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&self->asked, 0, 0);
    if (pthread_create(&self->thread, NULL, serve, self) == 0)
        return self;
    free(self);
    return NULL;
}

void bws_sensor_thread_ask(bws_sensor_thread *thread)
{
    if (thread)
        sem_post(&thread->asked);
}

bws_sensor_values bws_sensor_thread_take(bws_sensor_thread *thread)
{
    if (!thread)
        return bws_basic_sensors(NAN, NAN, NAN);
    pthread_mutex_lock(&thread->lock);
    bws_sensor_values means = {
        take_mean(&thread->clock),       take_mean(&thread->temperature),
        take_mean(&thread->power),       take_mean(&thread->memory_temperature),
        take_mean(&thread->power_share), take_mean(&thread->throttled_share)};
    pthread_mutex_unlock(&thread->lock);
    return means;
}

bool bws_sensor_thread_stop(bws_sensor_thread *thread)
{
    if (!thread)
        return true;
    atomic_store(&thread->is_over, true);
    sem_post(&thread->asked);
    if (!bws_join_within(thread->thread, STOP_TIMEOUT_NS))
        return false;
    free(thread);
    return true;
}
