/* What an input says of a row's host, device and run. */
#include <string.h>

#include "import/formats.h"
#include "util/clock.h"

const char *const bws_fact_names[BWS_FACTS] = {"host_memory_bytes", "bios_version", "os_kernel",
                                               "memory_kind", "start_time"};

void bws_import_facts(bws_import *import, const bws_facts *facts)
{
    const bws_facts *last = import->facts.count ? &import->facts.at[import->facts.count - 1] : NULL;
    if (!last || last->host != facts->host || last->device != facts->device ||
        last->run != facts->run || last->memory_bytes != facts->memory_bytes ||
        last->start_unix_ns != facts->start_unix_ns || last->bios_version != facts->bios_version ||
        last->os_kernel != facts->os_kernel || last->memory_kind != facts->memory_kind)
        BWS_PUSH(import->facts, *facts);
}

/* False where another row has said otherwise. */
static bool settle_text(const char **known, const char *given)
{
    *known = **known ? *known : given;
    return !*given || *known == given;
}

static void start_by(bws_survey *survey, bws_run *run, int64_t unix_ns)
{
    if (unix_ns < 0 || (run->start_unix_ns >= 0 && run->start_unix_ns <= unix_ns))
        return;
    run->start_unix_ns = unix_ns;
    run->start_time = bws_intern(survey->names, bws_iso_time(unix_ns).text);
}

/* The first that contradicts an earlier row, or BWS_FACTS. */
static bws_fact settle(bws_survey *survey, const bws_facts *given)
{
    bws_host *host = bws_survey_find_host(survey, given->host, given->run);
    bws_device *device = bws_survey_find_device(survey, given->host, given->run, given->device);
    if (host->memory_bytes < 0)
        host->memory_bytes = given->memory_bytes;
    return given->memory_bytes >= 0 && given->memory_bytes != host->memory_bytes ? BWS_FACT_MEMORY
           : !settle_text(&host->bios_version, given->bios_version)              ? BWS_FACT_BIOS
           : !settle_text(&host->os_kernel, given->os_kernel)                    ? BWS_FACT_OS
           : !settle_text(&device->memory_kind, given->memory_kind)              ? BWS_FACT_KIND
                                                                                 : BWS_FACTS;
}

int bws_import_settle_facts(bws_import *import, bws_error *err)
{
    bws_survey *survey = import->survey;
    if (import->facts.count)
        bws_survey_sort(survey);
    BWS_EACH (given, import->facts) {
        bws_fact disputed = settle(survey, given);
        if (disputed != BWS_FACTS)
            return bws_fail(err, "%s: line %zu gives %s another %s than an earlier row does",
                            import->inputs.at[given->input], given->line, given->host,
                            bws_fact_names[disputed]);
    }
    /* Last, and with no look-up of a name, since a new time adds to the sorted pool. */
    BWS_EACH (given, import->facts)
        start_by(survey, bws_survey_find_run(survey, given->run), given->start_unix_ns);
    BWS_EACH (run, survey->runs)
        if (run->start_unix_ns < 0 && import->has_start)
            start_by(survey, run, import->start_unix_ns);
    return 0;
}
