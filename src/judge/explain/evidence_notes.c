#include "judge/explain/evidence_notes.h"

#include <math.h>

#include "judge/compare/exact.h"
#include "judge/observe/cores.h"

static void note_fact(const bws_fact *fact, bws_buffer *text)
{
    bws_value usual = bws_usual_now(fact).value;
    bool is_setting = fact->kind <= BWS_FACT_DRIVER,
         is_port = fact->kind == BWS_FACT_PORT_UP || fact->kind == BWS_FACT_PORT_RATE;
    if ((is_setting && fact->value.number != usual.number && !isnan(usual.number)) ||
        (is_port && fact->value.number < usual.number))
        bws_buffer_printf(text, "; %.40s%s%s: %.60s, and %.60s on its peers", fact->part,
                          *fact->part ? " " : "", bws_fact_types[fact->kind].words,
                          bws_value_text(fact->kind, fact->value).text,
                          bws_value_text(fact->kind, usual).text);
    /* Where its peers have none, it is a finding. */
    if (fact->kind == BWS_FACT_ECC_GROWTH && fact->value.number > 0 &&
        bws_usual_value(fact).value.number != 0)
        bws_buffer_printf(text, "; %.40s%scorrected ECC errors during the run: %.0f", fact->part,
                          *fact->part ? " " : "", fact->value.number);
}

const char *bws_evidence_notes(const bws_judgement *judgement, const bws_judged_host *host)
{
    bws_buffer text = {0};
    int32_t cpu = bws_unconfirmed_slow_cpu(judgement, host);
    if (cpu >= 0)
        bws_buffer_printf(&text, "; CPU %d was slower than like cores, but was not retested", cpu);
    bws_host_facts facts = bws_facts_of(judgement->facts, host);
    BWS_EACH (fact, facts)
        note_fact(fact, &text);
    const char *notes = bws_intern(judgement->words, text.at);
    free(text.at);
    return notes;
}
