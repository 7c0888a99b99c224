#include "plan/pairing.h"

#include <limits.h>
#include <math.h>

#include "util/stats.h"

#define BLOCK 4        /* three rounds make all the pairs of four hosts */
#define MAX_REACH 1024 /* how far a suspect looks for a partner, so that the cost stays linear */

static void clear(int *partner, int count)
{
    for (int host = 0; host < count; host++)
        partner[host] = BWS_UNPAIRED;
}

static void join(int *partner, int x, int y)
{
    partner[x] = y;
    partner[y] = x;
}

/* One round of a round-robin tournament. In an odd block a different host rests each time. */
static void pair_block(const int *block, int count, int round, int *partner)
{
    int circle = count - (count % 2 == 0);
    for (int i = 0; i < circle; i++) {
        int other = (round + circle - i) % circle;
        if (other != i)
            join(partner, block[i], block[other]);
        else if (circle < count)
            join(partner, block[i], block[circle]);
    }
}

static void pair_in_blocks(const int *members, int count, int round, int *partner)
{
    for (int first = 0, size; first < count; first += size) {
        size = count - first < 2 * BLOCK ? count - first : BLOCK;
        pair_block(members + first, size, round, partner);
    }
}

static int end_of_leaf(bws_host_order hosts, int first)
{
    int end = first + 1;
    while (end < hosts.count && hosts.leaf[end] == hosts.leaf[first])
        end++;
    return end;
}

void bws_pair_near(bws_host_order hosts, int round, int *partner)
{
    clear(partner, hosts.count);
    BWS_LIST(int) members = {0}, loners = {0};
    for (int first = 0, end; first < hosts.count; first = end) {
        end = end_of_leaf(hosts, first);
        members.count = 0;
        for (int host = first; host < end; host++)
            BWS_PUSH(members, host);
        if (members.count == 1)
            BWS_PUSH(loners, first);
        else
            pair_in_blocks(members.at, (int)members.count, round, partner);
    }
    pair_in_blocks(loners.at, (int)loners.count, round, partner);
    free(members.at);
    free(loners.at);
}

/* The shortest distance that takes most pairs off their switch, or out of their block. */
static int first_stride(bws_host_order hosts)
{
    if (end_of_leaf(hosts, 0) == hosts.count)
        return BLOCK;
    int largest = 1;
    for (int first = 0, end; first < hosts.count; first = end) {
        end = end_of_leaf(hosts, first);
        largest = BWS_MAX(largest, end - first);
    }
    return largest;
}

/* The shortest comes twice, once to each side, since a switch is told from its neighbour only by a
 * second partner. A quarter and a half of the way round load the top of the tree. */
static int list_strides(bws_host_order hosts, int strides[BWS_MAX_FAR_ROUNDS])
{
    int half = hosts.count / 2, least = BWS_MIN(first_stride(hosts), half), count = 0;
    if (end_of_leaf(hosts, 0) == hosts.count && hosts.count <= BLOCK)
        return 0;
    strides[count++] = least;
    if (2 * least < hosts.count)
        strides[count++] = least;
    double growth = cbrt(hosts.count / 4.0 / least);
    const int later[] = {least * (int)lround(growth), least * (int)lround(growth * growth),
                         half / 2, half};
    for (size_t i = 0; i < BWS_COUNT(later); i++)
        if (later[i] > strides[count - 1] && later[i] <= half)
            strides[count++] = later[i];
    return count;
}

bool bws_pair_far(bws_host_order hosts, int round, int *partner)
{
    int strides[BWS_MAX_FAR_ROUNDS];
    if (hosts.count < 2 || round >= list_strides(hosts, strides))
        return false;
    clear(partner, hosts.count);
    /* Half of the way round comes first with no shift, so that it pairs the two halves. */
    int stride = strides[round];
    bool shifts = round % 2 && (stride < hosts.count / 2 || stride == strides[round - 1]);
    int shift = shifts ? stride : 0;
    for (int i = 0; i + stride < hosts.count; i++)
        if (i / stride % 2 == 0)
            join(partner, (i + shift) % hosts.count, (i + stride + shift) % hosts.count);
    return true;
}

bool bws_pair_retests(int hosts, const bws_retest_wish *wish, int *partner)
{
    clear(partner, hosts);
    bool any = false;
    for (size_t i = 0; i < wish->suspect_count; i++) {
        int suspect = wish->suspects[i], best = BWS_UNPAIRED, least = INT_MAX;
        if (partner[suspect] != BWS_UNPAIRED)
            continue;
        for (int step = 2; least && step < 2 * BWS_MIN(MAX_REACH, hosts); step++) {
            int other = suspect + (step % 2 ? step / 2 : -step / 2);
            int cost = other < 0 || other >= hosts || partner[other] != BWS_UNPAIRED
                           ? -1
                           : wish->cost(wish->context, suspect, other);
            if (cost >= 0 && cost < least) {
                least = cost;
                best = other;
            }
        }
        if (best != BWS_UNPAIRED)
            join(partner, suspect, best);
        any |= best != BWS_UNPAIRED;
    }
    return any;
}
