/* Which figures of a device's links decide. */
#include "judge/compare/steps.h"

enum { PEERS = 1, PAST = 2 };

/* What it can be held against. */
static unsigned references_of(const bws_observation *figure)
{
    return (figure->cohort->all.hosts >= BWS_MIN_COHORT ? PEERS : 0) |
           (figure->past || figure->cohort->past ? PAST : 0);
}

/* GPUs that share an uplink hold each other back, which can hide a narrow link. So the figure of
 * all at once gives way to that of each alone, unless it has a reference which that one lacks. */
static bool gives_way(const bws_survey *survey, const bws_observation *together)
{
    BWS_EACH (figure, together->host->figures) {
        if (figure->device != together->device || !figure->decides)
            continue;
        const bws_access *access = bws_access_of(survey, figure->row);
        if (access->alone && access->kind == bws_access_of(survey, together->row)->kind)
            return !(references_of(together) & ~references_of(figure));
    }
    return false;
}

/* A network link has no memory of its own, so the host's stands in. */
static bool is_memory_judged(const bws_observation *link)
{
    BWS_EACH (figure, link->host->figures)
        if ((figure->device == link->device || link->device->kind == BWS_KIND_NET) &&
            figure->decides && !figure->is_link && references_of(figure))
            return true;
    return false;
}

/* Only a network link's figure has a variant, and only where its pairs are known. */
static bool lags_its_partners(const bws_observation *link)
{
    return *link->variant && !link->doubt;
}

static void choose_link(const bws_survey *survey, bws_judged_host *host, bws_observation *link)
{
    const bws_access *access = bws_access_of(survey, link->row);
    if (access->memory == BWS_AT_HOST && !access->alone) {
        link->decides = !gives_way(survey, link);
    } else if (!references_of(link) && !lags_its_partners(link) && is_memory_judged(link)) {
        /* Surveys of version 0.1.0 lack these probes, and must still serve as references. */
        link->decides = false;
        host->unjudged_link = host->unjudged_link ? host->unjudged_link : link;
    }
}

void bws_choose_links(bws_judgement *judgement)
{
    BWS_EACH (cohort, judgement->cohorts)
        (*cohort)->decides &= !bws_is_figure((*cohort)->key.quantity);
    BWS_EACH (host, judgement->hosts)
        BWS_EACH (figure, host->figures) {
            if (figure->decides && figure->is_link)
                choose_link(judgement->survey, host, figure);
            figure->cohort->decides |= figure->decides;
        }
}
