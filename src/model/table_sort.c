/* Rows are wide and there may be millions, so their numbers are sorted, and each row moves once. */
#include "model/table_sort.h"

#include <string.h>

#include "util/alloc.h"
#include "util/names.h"
#include "util/parallel.h"

#define CHAINS 16
#define LINE_BYTES 64
#define SHARES_PER_STEP 64

typedef struct {
    const bws_table *table;
    char *rows;
    size_t count;
    uint32_t *order;      /* the row that belongs at each place */
    const uint32_t *ends; /* of each name's share of that */
    size_t names;
} sorting;

static char *row_at(const sorting *job, size_t index)
{
    return job->rows + index * job->table->row_bytes;
}

static int compare_numbers(const void *a, const void *b, void *context)
{
    const sorting *job = context;
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    int order = job->table->compare(row_at(job, x), row_at(job, y));
    return order ? order : BWS_COMPARE(x, y);
}

static void sort_shares(void *context, size_t thread, size_t step)
{
    (void)thread;
    sorting *job = context;
    for (size_t id = step * SHARES_PER_STEP; id < BWS_MIN((step + 1) * SHARES_PER_STEP, job->names);
         id++) {
        size_t first = id ? job->ends[id - 1] : 0;
        for (size_t i = first; i < job->ends[id]; i++)
            __builtin_prefetch(row_at(job, job->order[i]));
        qsort_r(job->order + first, job->ends[id] - first, sizeof *job->order, compare_numbers,
                job);
    }
}

/* Deals the rows out by their first column, which is mostly the host, and sorts each share in the
 * cache. Returns false where the table's order turns out not to begin with that column. */
static bool order_by_first_text(sorting *job, size_t names)
{
    uint32_t *ends = bws_alloc(names + 1, sizeof *ends), *ids = bws_alloc(job->count, sizeof *ids);
    for (size_t i = 0; i < job->count; i++) {
        ids[i] = bws_name_id(bws_cell_text(row_at(job, i), job->table->columns));
        ends[ids[i] + 1]++;
    }
    for (size_t id = 1; id < names; id++)
        ends[id] += ends[id - 1];
    for (size_t i = 0; i < job->count; i++)
        job->order[ends[ids[i]]++] = (uint32_t)i;
    job->ends = ends;
    job->names = names;
    bws_run_parallel(&(bws_parallel){job, (names + SHARES_PER_STEP - 1) / SHARES_PER_STEP,
                                     bws_parallel_threads(job->count), sort_shares});
    bool is_in_order = true;
    for (size_t id = 0, first = 0; id < names; first = ends[id++])
        if (first && first < ends[id])
            is_in_order &= compare_numbers(&job->order[first - 1], &job->order[first], job) < 0;
    free(ends);
    free(ids);
    return is_in_order;
}

/* A chain begins by lifting a row out. It fills that gap with the row that belongs there, then the
 * gap that this leaves, and so on, until the row that it needs is a lifted one. Each step misses
 * the cache, so several chains take turns. */
typedef struct {
    size_t gap, wanted;
} chain;

#define NOWHERE SIZE_MAX

static chain chain_at(const sorting *job, size_t gap)
{
    size_t wanted = job->order[gap];
    job->order[gap] = (uint32_t)gap;
    __builtin_prefetch(&job->order[wanted]);
    for (size_t line = 0; line < job->table->row_bytes + LINE_BYTES; line += LINE_BYTES)
        __builtin_prefetch(row_at(job, wanted) + line);
    return (chain){gap, wanted};
}

static size_t index_of(const size_t origins[CHAINS], size_t origin)
{
    size_t index = 0;
    while (index < CHAINS && origins[index] != origin)
        index++;
    return index;
}

static void move_rows(const sorting *job)
{
    const size_t bytes = job->table->row_bytes;
    chain chains[CHAINS];
    bws_any_row lifted[CHAINS];
    size_t origins[CHAINS], running = 0; /* there is one lifted row for each chain */
    for (size_t i = 0; i < CHAINS; i++)
        origins[i] = NOWHERE;
    for (size_t next = 0; running || next < job->count;) {
        for (; running < CHAINS && next < job->count; next++)
            if (job->order[next] != next) {
                size_t spare = index_of(origins, NOWHERE);
                memcpy(&lifted[spare], row_at(job, next), bytes);
                origins[spare] = next;
                chains[running++] = chain_at(job, next);
            }
        for (size_t i = running; i--;) {
            size_t held = index_of(origins, chains[i].wanted);
            memcpy(row_at(job, chains[i].gap),
                   held < CHAINS ? (char *)&lifted[held] : row_at(job, chains[i].wanted), bytes);
            if (held < CHAINS)
                origins[held] = NOWHERE;
            chains[i] = held < CHAINS ? chains[--running] : chain_at(job, chains[i].wanted);
        }
    }
}

void bws_sort_rows(const bws_table *table, char *rows, size_t count, size_t names)
{
    sorting job = {table, rows, count, bws_alloc(count, sizeof(uint32_t))};
    if (table->columns->type != BWS_COLUMN_TEXT || !order_by_first_text(&job, names)) {
        for (size_t i = 0; i < count; i++)
            job.order[i] = (uint32_t)i;
        qsort_r(job.order, count, sizeof *job.order, compare_numbers, &job);
    }
    move_rows(&job);
    free(job.order);
}
