#include "judge/explain/subject.h"

#include "judge/explain/ports.h"

const bws_observation *bws_quote(bws_subject *at, const bws_observation *observation)
{
    at->row = observation->row;
    at->with = bws_compare(observation);
    return at->observation = observation;
}

bws_comparison bws_usual_beside(const bws_subject *at, bws_quantity_id quantity,
                                const bws_device *device)
{
    const bws_observation *fact = bws_find_fact(at->host, quantity, device);
    if (!fact)
        return (bws_comparison){&bws_quantities[quantity], .expected = NAN, .threshold = NAN};
    return at->with.against == BWS_AGAINST_COHORT ? bws_compare_with_cohort(fact)
                                                  : bws_compare_with_baseline(fact);
}

bool bws_peers_have_none(const bws_observation *count)
{
    const bws_observation *usual = bws_usual(count);
    return usual && usual->value == 0;
}

bool bws_is_at_fault(const bws_observation *fact)
{
    const bws_quantity *quantity = bws_quantity_of(fact);
    /* Errors that its peers have too come with the fabric or the design. */
    return fact->loss == BWS_PROVEN_LOSS && quantity->low.cause &&
           (!quantity->min_errors ||
            (fact->value >= quantity->min_errors && bws_peers_have_none(fact)));
}

bws_sentence bws_contrast(const bws_observation *fact, const bws_comparison *with)
{
    bws_phrase expected = fact->text ? bws_value_text(with->peer)
                                     : bws_amount_text(with->quantity->unit, with->expected);
    bws_sentence contrast;
    BWS_FORMAT(contrast.text, "%.200s%.40s%s%s: %.60s, against %.60s %s",
               bws_lost_ports(fact, with).text, fact->part, *fact->part ? " " : "",
               with->quantity->words, bws_value_text(fact).text, expected.text,
               with->against == BWS_AGAINST_COHORT ? "on most such hosts" : "in the baseline");
    return contrast;
}

const char *bws_why_low(const bws_observation *fact)
{
    bws_comparison with = bws_compare(fact);
    return bws_words(fact->host->judgement, "%s (%s)", with.quantity->low.words,
                     bws_contrast(fact, &with).text);
}
