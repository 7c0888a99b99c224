/* The profiles, and how --access and --size change them. */
#include <string.h>

#include "plan/request.h"
#include "util/clock.h"

/* The probes made by running each of these accesses at each of these sizes. */
typedef struct {
    const char *accesses, *sizes;
    int duration_ms, samples;
    bws_device_kind only;
    bws_series series;
    bool is_extra, may_end_early;
} probe_set;

#define BASIC "copy,read,write"
#define STREAM "copy,scale,add,triad"
#define STREAM_STREAMING "copy+streaming,scale+streaming,add+streaming,triad+streaming"
#define STREAM_PLAIN "copy+plain,scale+plain,add+plain,triad+plain"
#define STREAM_PLAIN_STREAMING                                                                     \
    "copy+plain+streaming,scale+plain+streaming,add+plain+streaming,triad+plain+streaming"
#define HOST_LINKS "read+memory=host,write+memory=host"
#define HOST_LINKS_ALONE "read+memory=host+alone,write+memory=host+alone"
#define ANY BWS_KIND_UNKNOWN
#define CPU BWS_KIND_NUMA
#define GPU BWS_KIND_GPU

static const probe_set quick[] = {{BASIC, "default", 300, 5, ANY, BWS_ONCE}, {0}};

static const probe_set standard[] = {
    {BASIC ",triad,copy+streaming,write+streaming,triad+streaming", "default", 500, 10, ANY,
     BWS_ONCE, .may_end_early = true},
    {"triad+tuned", "default", 500, 10, CPU, BWS_ONCE, .may_end_early = true},
    {"read+tuned,copy+tuned", "default", 500, 10, GPU, BWS_ONCE, .may_end_early = true},
    {BASIC, "L1,L2,L3", 150, 10, ANY, BWS_ONCE, .may_end_early = true},
    {HOST_LINKS, "default", 500, 10, GPU, BWS_ONCE, .may_end_early = true},
    {HOST_LINKS_ALONE, "default", 200, 5, GPU, BWS_ONCE, .is_extra = true},
    {"read", "default", 200, 5, ANY, BWS_RING, .is_extra = true},
    {"read+chase", "default", 150, 5, CPU, BWS_ONCE, .is_extra = true},
    {0}};

static const probe_set beyond_standard[] = {
    {"scale,add", "default", 500, 10, ANY, BWS_ONCE},
    {BASIC, "4KiB..256MiB", 60, 6, ANY, BWS_ONCE},
    {"read+chase", "4KiB..256MiB,L1,L2,L3", 60, 5, ANY, BWS_ONCE},
    {"read+chase", "default", 300, 5, ANY, BWS_ONCE},
    {"read+chase+loaded=0.25,read+chase+loaded=0.5,read+chase+loaded=0.75,read+chase+loaded=0.9,"
     "read+chase+loaded",
     "default", 200, 5, CPU, BWS_ONCE},
    {"read+stride=64,read+stride=256,read+stride=4096,read+random,write+stride=64,write+random,"
     "read+offset=4,write+offset=4,copy+offset=4",
     "default", 200, 3, ANY, BWS_ONCE},
    {"read,triad", "default", 200, 3, CPU, BWS_EACH_THREAD_COUNT},
    {"read", "default", 200, 5, CPU, BWS_EACH_PEER},
    {"read+chase", "default", 200, 3, CPU, BWS_EACH_PEER},
    {"read,write", "default", 200, 5, GPU, BWS_EACH_PEER},
    {"copy+sync=plane,copy+sync=cube,copy+sync=storage,copy+sync=proxy-shared", "default", 200, 5,
     GPU, BWS_ONCE},
    /* More than any GPU's L2 set-aside so far, and within the 128 MiB that a window may span. */
    {"read+l2=0,read+l2=0.2,read+l2=0.4,read+l2=0.6,read+l2=0.8,read+l2=1", "96MiB", 100, 5, GPU,
     BWS_ONCE},
    {0}};

static const probe_set acceptance[] = {
    {STREAM "," STREAM_STREAMING ",read,write", "default", 1000, 10, ANY, BWS_ONCE},
    {STREAM_PLAIN "," STREAM_PLAIN_STREAMING, "default", 1000, 10, CPU, BWS_ONCE},
    {HOST_LINKS "," HOST_LINKS_ALONE, "default", 500, 10, GPU, BWS_ONCE, .is_extra = true},
    {"read", "default", 500, 10, GPU, BWS_RING, .is_extra = true},
    {0}};

static const char *const profile_names[] = {"quick", "standard", "full", "acceptance"};
/* Each profile is one or two lists of probe sets. */
static const probe_set *const profiles[][2] = {
    {quick}, {standard}, {standard, beyond_standard}, {acceptance}};

static bool same_probe(const bws_probe *a, const bws_probe *b)
{
    char first[BWS_ACCESS_LABEL_SIZE], second[BWS_ACCESS_LABEL_SIZE];
    return a->series == b->series && a->size.kind == b->size.kind &&
           a->size.bytes == b->size.bytes && a->size.share == b->size.share &&
           !strcmp(bws_access_label(&a->access, first), bws_access_label(&b->access, second));
}

static int add_probe(bws_probes *probes, bws_probe probe, bws_error *err)
{
    BWS_EACH (known, *probes)
        if (same_probe(known, &probe)) {
            known->only = known->only == probe.only ? probe.only : ANY;
            known->size.in_sweep &= probe.size.in_sweep;
            return 0;
        }
    if (probes->count == BWS_MAX_PROBES)
        return bws_fail(err, "the accesses times the sizes make more than %d probes",
                        BWS_MAX_PROBES);
    BWS_PUSH(*probes, probe);
    return 0;
}

/* The user's `accesses` and `size_list`, unless they are NULL, replace the set's. */
static int add_set(bws_probes *probes, const probe_set *from, const char *accesses,
                   const char *size_list, int iterations, bws_error *err)
{
    bws_strings labels = {0};
    bws_size_classes sizes = {0};
    bws_split(accesses ? accesses : from->accesses, ',', &labels);
    bws_probe probe = {.series = from->series,
                       .only = from->only,
                       .is_extra = from->is_extra,
                       .may_end_early = from->may_end_early,
                       .chosen_by_user = accesses != NULL,
                       .size_chosen_by_user = size_list != NULL,
                       .duration_ns = from->duration_ms * BWS_MILLISECOND,
                       .min_samples = BWS_MAX(from->samples, iterations)};
    int rc = bws_size_classes_parse(size_list ? size_list : from->sizes, &sizes, err);
    for (size_t s = 0; !rc && s < sizes.count; s++) {
        probe.size = sizes.at[s];
        if (probe.is_extra && probe.size.kind == BWS_SIZE_SHARE) /* that is for loading memory */
            probe.size = (bws_size_class){.kind = BWS_SIZE_DEFAULT};
        for (size_t a = 0; !rc && a < labels.count; a++)
            rc = bws_access_parse(labels.at[a], &probe.access, err) || add_probe(probes, probe, err)
                     ? -1
                     : 0;
    }
    bws_strings_free(&labels);
    free(sizes.at);
    return rc;
}

/* The user's accesses replace those of all the sets, and take the first one's settings. */
static int add_sets(bws_probes *probes, const probe_set *sets, const char *accesses,
                    const char *sizes, int iterations, bws_error *err)
{
    if (accesses)
        return add_set(probes, sets, accesses, sizes, iterations, err);
    for (const probe_set *next = sets; next->accesses; next++)
        if (add_set(probes, next, NULL, sizes, iterations, err))
            return -1;
    return 0;
}

/* A sweep has many points, so each gets the time that the full profile's own sweep gives one. */
static void shorten_sweep(bws_probes *probes, int iterations)
{
    BWS_EACH (probe, *probes)
        if (probe->size.in_sweep) {
            probe->duration_ns = 60 * BWS_MILLISECOND;
            probe->may_end_early = false;
            probe->min_samples = BWS_MAX(6, iterations);
        }
}

int bws_request_set_probes(bws_request *request, const char *profile, const char *accesses,
                           const char *sizes, int iterations, bws_error *err)
{
    int found = bws_find_name(profile, profile_names, BWS_COUNT(profile_names));
    if (found < 0)
        return bws_fail(err, "'%s' is not a profile; use quick, standard, full or acceptance",
                        profile);
    request->profile = profile_names[found];
    const probe_set *const *lists = profiles[found];
    if (add_sets(&request->probes, lists[0], accesses, sizes, iterations, err) ||
        (lists[1] && !accesses &&
         add_sets(&request->probes, lists[1], NULL, sizes, iterations, err)))
        return -1;
    if (sizes && lists[0] != acceptance)
        shorten_sweep(&request->probes, iterations);
    return 0;
}
