#include "cpu/variants.h"

#include "util/text.h"

#define SHAPE_NAME(name, ...) #name,
static const char *const shape_names[] = {BWS_FOR_SHAPES(SHAPE_NAME, , )};

bool bws_is_far(const bws_task *task)
{
    return task->level == BWS_LEVEL_L2 ? task->access.kind == BWS_READ
                                       : task->level != BWS_LEVEL_L1;
}

static bws_variant variant_of(const bws_kernel_set *set, const bws_task *task, bws_kernel kernel,
                              const char *loop, int revision, int threads)
{
    bws_variant variant = {kernel, set->vector_bytes(), threads};
    if (threads == task->threads)
        BWS_FORMAT(variant.id, "%s-%s-r%d", set->name, loop, revision);
    else
        BWS_FORMAT(variant.id, "%s-%s-t%d-r%d", set->name, loop, threads, revision);
    return variant;
}

static bws_variant default_loop(const bws_kernel_set *set, const bws_task *task, bool far,
                                int threads)
{
    return variant_of(set, task, set->kernels[task->access.kind][task->access.streaming][far],
                      far ? "far" : "near", BWS_CPU_KERNEL_REVISION, threads);
}

static bws_variant shaped_loop(const bws_kernel_set *set, const bws_task *task, int shape,
                               int threads)
{
    return variant_of(set, task, set->shaped[task->access.kind][task->access.streaming][shape],
                      shape_names[shape], BWS_CPU_SHAPE_REVISION, threads);
}

bws_variant bws_fixed_variant(const bws_kernel_set *set, const bws_task *task)
{
    if (task->access.loop == BWS_LOOP_PLAIN)
        return shaped_loop(set, task, BWS_SHAPE_plain, task->threads);
    bws_variant variant = default_loop(set, task, bws_is_far(task), task->threads);
    if (task->access.soak)
        variant.kernel = bws_soak_kernel(set, variant.id, sizeof variant.id);
    return variant;
}

static void add(bws_variants *variants, bws_variant variant)
{
    if (variant.kernel)
        BWS_PUSH(*variants, variant);
}

static void add_default_and_plain(bws_variants *variants, const bws_kernel_set *set,
                                  const bws_task *task, int threads)
{
    add(variants, default_loop(set, task, bws_is_far(task), threads));
    add(variants, shaped_loop(set, task, BWS_SHAPE_plain, threads));
}

/* Three quarters, a half and a quarter of each L3's threads. The plan deals threads across the L3
 * caches, so a multiple of their number loads them evenly. */
static void add_fewer_threads(bws_variants *variants, const bws_kernel_set *set,
                              const bws_task *task)
{
    int caches = BWS_MAX(task->l3_caches, 1), last = task->threads;
    for (int quarters = 3; quarters; quarters--) {
        int threads = caches * BWS_MAX(task->threads * quarters / 4 / caches, 1);
        if (threads < last)
            add_default_and_plain(variants, set, task, last = threads);
    }
}

bws_variants bws_variants_to_race(const bws_kernel_set *set, const bws_kernel_set *narrower,
                                  const bws_task *task)
{
    bws_variants variants = {0};
    add_default_and_plain(&variants, set, task, task->threads);
    for (int shape = BWS_SHAPE_plain + 1; shape < BWS_SHAPES; shape++)
        add(&variants, shaped_loop(set, task, shape, task->threads));
    if (narrower)
        add_default_and_plain(&variants, narrower, task, task->threads);
    /* Fewer threads reach less cache, so anywhere else they would measure another level. */
    if (task->level != BWS_LEVEL_MEMORY)
        add(&variants, default_loop(set, task, !bws_is_far(task), task->threads));
    else if (!task->access.threads)
        add_fewer_threads(&variants, set, task);
    return variants;
}
