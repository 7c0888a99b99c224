#include "probe/race.h"

#include <stdbool.h>

#include "util/stats.h"

/* Before anyone is dropped, so that one disturbed heat cannot do it. */
#define MIN_ROUNDS 3
/* The lead that beats the first entrant. With none, a tie would name another winner each time. */
#define WINNING_MARGIN 1.01

typedef struct {
    size_t number;
    bws_reals rates; /* one a round */
    double score;
} entrant;

static int compare_entrants(const void *a, const void *b)
{
    const entrant *x = a, *y = b;
    return x->score != y->score ? BWS_COMPARE(y->score, x->score)
                                : BWS_COMPARE(x->number, y->number);
}

/* Best first. Each heat is held to the median of its round, which takes out the machine's drift,
 * and an entrant's score is its median over the rounds, which takes out the dips. */
static void rank(entrant *field, size_t count)
{
    size_t rounds = field->rates.count;
    double *usual = bws_alloc(rounds, sizeof *usual);
    double *values = bws_alloc(BWS_MAX(rounds, count), sizeof *values);
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++)
            values[i] = field[i].rates.at[round];
        usual[round] = bws_median(values, count);
    }
    for (entrant *each = field; each < field + count; each++) {
        for (size_t round = 0; round < rounds; round++)
            values[round] = each->rates.at[round] / usual[round];
        each->score = bws_median(values, rounds) * (each->number == 0 ? WINNING_MARGIN : 1);
    }
    free(usual);
    free(values);
    bws_sort(field, count, sizeof *field, compare_entrants);
}

/* Every other round runs backwards, so that nobody always follows the same entrant. */
static int64_t run_round(entrant *field, size_t count, bws_heat_runner run, void *context)
{
    bool backwards = field->rates.count % 2;
    bws_heat heat = {0};
    for (size_t i = 0; i < count; i++) {
        entrant *next = &field[backwards ? count - 1 - i : i];
        heat = run(context, next->number);
        BWS_PUSH(next->rates, heat.rate);
    }
    return heat.end_ns;
}

/* The early stages have few rounds, and on a noisy machine they often drop the best. */
static void keep_first_entrant(entrant *field, size_t count, size_t kept)
{
    for (size_t i = kept; i < count; i++)
        if (field[i].number == 0) {
            entrant dropped = field[kept - 1];
            field[kept - 1] = field[i];
            field[i] = dropped;
        }
}

static int halvings_left(size_t count)
{
    int halvings = 1;
    for (; count > 2; count = (count + 1) / 2)
        halvings++;
    return halvings;
}

size_t bws_race(size_t entrants, bws_heat_runner run, void *context, int64_t start_ns,
                int64_t end_ns)
{
    entrant *field = bws_alloc(entrants, sizeof *field);
    for (size_t i = 0; i < entrants; i++)
        field[i].number = i;
    int64_t now_ns = start_ns;
    for (size_t count = entrants; count > 1 && now_ns < end_ns; count = (count + 1) / 2) {
        int64_t halve_at_ns = now_ns + (end_ns - now_ns) / halvings_left(count);
        do
            now_ns = run_round(field, count, run, context);
        while (now_ns < (field->rates.count < MIN_ROUNDS ? end_ns : halve_at_ns));
        rank(field, count);
        if (count > 2 && now_ns < end_ns)
            keep_first_entrant(field, count, (count + 1) / 2);
    }
    size_t winner = field->number;
    for (size_t i = 0; i < entrants; i++)
        free(field[i].rates.at);
    free(field);
    return winner;
}
