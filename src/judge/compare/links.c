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
static bool gives_way(const bws_survey *survey, const bws_observation *together,
                      const bws_observation *figures, const bws_observation *end)
{
    for (const bws_observation *figure = figures; figure < end; figure++) {
        const bws_access *access = bws_access_of(survey, figure->row);
        if (figure->decides && access->alone &&
            access->kind == bws_access_of(survey, together->row)->kind)
            return !(references_of(together) & ~references_of(figure));
    }
    return false;
}

static void choose_on_device(const bws_survey *survey, bws_judged_host *host,
                             bws_observation *figures, const bws_observation *end)
{
    const bws_observation *link = figures;
    while (link < end && !link->is_link)
        link++;
    if (link == end)
        return;
    /* A network link has no memory of its own, so the host's stands in. */
    unsigned of_memory = 0;
    BWS_EACH (figure, host->figures)
        if ((figure->device == figures->device || figures->device->kind == BWS_KIND_NET) &&
            figure->decides && bws_access_of(survey, figure->row)->memory == BWS_AT_LOCAL)
            of_memory |= references_of(figure);
    for (bws_observation *figure = figures; figure < end; figure++) {
        const bws_access *access = bws_access_of(survey, figure->row);
        if (!figure->decides || access->memory == BWS_AT_LOCAL)
            continue;
        if (access->memory == BWS_AT_HOST && !access->alone) {
            figure->decides = !gives_way(survey, figure, figures, end);
        } else if (of_memory && !references_of(figure)) {
            /* Surveys of version 0.1.0 lack these probes, and must still serve as references. */
            figure->decides = false;
            host->unjudged_link = host->unjudged_link ? host->unjudged_link : figure;
        }
    }
}

void bws_choose_links(bws_judgement *judgement)
{
    BWS_EACH (host, judgement->hosts)
        for (size_t first = 0, end; first < host->figures.count; first = end) {
            bws_observation *figures = host->figures.at;
            for (end = first;
                 end < host->figures.count && figures[end].device == figures[first].device;)
                end++;
            choose_on_device(judgement->survey, host, figures + first, figures + end);
        }
    BWS_EACH (cohort, judgement->cohorts) {
        (*cohort)->decides = false;
        BWS_EACH (member, (*cohort)->members)
            (*cohort)->decides |= (*member)->decides;
    }
}
