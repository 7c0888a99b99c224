/* A leader during the network rounds. It journals the pairs of all its host's ranks. A slow journal
 * must not make it miss a round, and a stuck exchange must not hold up the journal, so each of the
 * two goes on while the other waits. */
#include "cluster/leader.h"
#include "cluster/rank_network.h"

void bws_leader_journal_pairs(bws_leader *leader)
{
    while (leader->rounds.rows.count && !leader->rounds.is_journalling) {
        bws_buffer rows = leader->rounds.rows;
        leader->rounds.rows = (bws_buffer){0};
        leader->rounds.is_journalling = true;
        bws_leader_keep(leader, BWS_RECORD_ROWS, &rows);
        leader->rounds.is_journalling = false;
        free(rows.at);
    }
}

static void while_stuck(void *leader)
{
    bws_leader_listen(leader, 0);
    bws_leader_journal_pairs(leader);
}

void bws_leader_follow_pair_orders(bws_leader *leader)
{
    bws_message orders = leader->rounds.orders;
    if (!orders.data || leader->rounds.is_exchanging)
        return;
    leader->rounds.orders.data = NULL;
    leader->rounds.is_exchanging = true;
    bws_follow_pair_orders(
        &(bws_pair_end){leader->session, leader->clock.offset_ns, while_stuck, leader}, &orders,
        &leader->rounds.rows);
    leader->rounds.is_exchanging = false;
    free(orders.data);
}

void bws_leader_tend_rounds(bws_leader *leader)
{
    bws_leader_journal_pairs(leader);
    bws_leader_follow_pair_orders(leader);
    bws_leader_journal_pairs(leader);
    if (!leader->rounds.have_ended)
        return;
    leader->rounds.have_ended = false;
    bws_buffer counts = {0};
    bws_leader_read_health(leader, &counts);
    bws_leader_deliver(leader, &counts);
    bws_report(leader->session, BWS_ROUNDS_END, 0, NULL, 0);
}
