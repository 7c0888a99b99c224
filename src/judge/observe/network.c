/* What the network rounds' pairs say, beyond each device's figures. */
#include "judge/observe/sources.h"

/* A transfer's peers ran at the same time, and crossed as many switches. */
static void observe_transfer(bws_judged_host *host, const bws_pair *pair)
{
    bool is_measured = pair->status == BWS_OK && pair->bandwidth_bytes_per_s > 0;
    bws_observe(host, (bws_observation){.quantity = BWS_Q_TRANSFER_BANDWIDTH,
                                        .part = pair->peer_host,
                                        .variant = bws_words(host->judgement, "%d %d %d", pair->run,
                                                             pair->round, pair->switches),
                                        .value = is_measured ? pair->bandwidth_bytes_per_s : NAN});
}

void bws_observe_network(bws_judgement *judgement)
{
    const bws_survey *survey = judgement->survey;
    BWS_EACH (host, judgement->hosts) {
        bws_row_range rows = bws_rows_of_host(survey, BWS_PAIRS, host->row);
        for (size_t i = rows.first; i < rows.end; i++)
            observe_transfer(host, &survey->pairs.at[i]);
    }
}
