#include "judge/judgement.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/hostlist.h"

const bws_observation *bws_find_fact(const bws_judged_host *host, bws_quantity_id quantity,
                                     const bws_device *device)
{
    for (size_t i = host->first_fact[quantity]; i && i <= host->facts.count; i++)
        if (host->facts.at[i - 1].quantity == quantity && host->facts.at[i - 1].device == device)
            return &host->facts.at[i - 1];
    return NULL;
}

static const char *name_at(const void *hosts, size_t index)
{
    return ((const bws_judged_host *)hosts)[index].row->name;
}

const bws_judged_host *bws_judged_host_named(const bws_judgement *judgement, const char *name)
{
    ptrdiff_t at = bws_find_host(name, judgement->hosts.at, judgement->hosts.count, name_at);
    return at < 0 ? NULL : &judgement->hosts.at[at];
}

const char *bws_words(const bws_judgement *judgement, const char *format, ...)
{
    char text[320];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return bws_intern(judgement->words, text);
}

bws_phrase bws_value_text(const bws_observation *observation)
{
    if (observation && !observation->text)
        return bws_amount_text(bws_quantity_of(observation)->unit, observation->kindest);
    return bws_phrase_of("%s", observation && *observation->text ? observation->text : "-");
}

bws_phrase bws_cohort_size(const bws_peer_key *key)
{
    return *key->size_class ? bws_phrase_of("%s", key->size_class)
                            : bws_phrase_of("%" PRId64, key->working_set_bytes);
}
