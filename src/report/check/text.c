/* The verdicts on one screen, however many hosts there are. */
#include <math.h>
#include <string.h>

#include "judge/compare/compare.h"
#include "judge/explain/incidents.h"
#include "model/probe_words.h"
#include "report/check/formats.h"
#include "report/grid.h"
#include "util/hostlist.h"
#include "util/units.h"

#define INDENT 10
#define LIST_CHARACTERS 60
#define MAX_SPLITS 2
#define MAX_REMARKS 5

typedef BWS_LIST(const bws_judged_host *) host_list;

/* Sorts the hosts. */
static bws_phrase brief_list(host_list hosts)
{
    bws_sort(hosts.at, hosts.count, sizeof *hosts.at, bws_compare_pointers);
    const char **names = bws_alloc(hosts.count, sizeof *names);
    for (size_t i = 0; i < hosts.count; i++)
        names[i] = hosts.at[i]->row->name;
    bws_phrase list = bws_hostlist_brief(names, hosts.count, LIST_CHARACTERS);
    free(names);
    return list;
}

/* What is listed: an incident, or an unjudged host. */
typedef struct {
    const bws_judged_host *worst;
    const bws_incident *incident; /* or NULL */
} item;

typedef BWS_LIST(item) item_list;

static int compare_items(const void *a, const void *b)
{
    return bws_compare_badness(((const item *)a)->worst, ((const item *)b)->worst);
}

static void add_hosts(host_list *hosts, const item *each)
{
    if (!each->incident)
        BWS_PUSH(*hosts, each->worst);
    for (size_t i = 0; each->incident && i < each->incident->hosts.count; i++)
        BWS_PUSH(*hosts, each->incident->hosts.at[i]);
}

/* `hosts` are the item's own, and those of any that are folded into it. */
static void add_entry(bws_strings *entries, const item *first, const host_list *hosts)
{
    const bws_judged_host *worst = first->worst;
    bws_buffer entry = {0};
    bws_buffer_printf(&entry, "%-*s%s", INDENT, bws_verdict_names[worst->verdict],
                      brief_list(*hosts).text);
    if (hosts->count > 1)
        bws_buffer_printf(&entry, " (%zu hosts)", hosts->count);
    bool is_incident = first->incident && first->incident->hosts.count == hosts->count;
    if (!is_incident && hosts->count > 1)
        bws_buffer_printf(&entry, ", such as %s", bws_printable(worst->row->name).text);
    bws_buffer_printf(&entry, ": %s",
                      is_incident ? first->incident->detail
                                  : bws_finding_detail(worst->findings.at).text);
    BWS_PUSH(*entries, bws_buffer_take(&entry));
}

/* Of each verdict, the worst `quota` incidents of one host and as many of several get an entry
 * each. The others share one for each cause or, failing that, for each verdict. */
static bws_strings make_entries(const item_list *worst_first, size_t quota, bool by_cause)
{
    bws_strings entries = {0};
    bool *is_apart = bws_alloc(2 * worst_first->count, sizeof(bool)),
         *is_listed = is_apart + worst_first->count;
    size_t used[BWS_VERDICT_OK][2] = {{0}};
    BWS_EACH (each, *worst_first)
        is_apart[each - worst_first->at] =
            each->incident && used[each->worst->verdict][each->incident->hosts.count > 1]++ < quota;
    host_list hosts = {0};
    for (size_t i = 0; i < worst_first->count; i++) {
        const bws_judged_host *host = worst_first->at[i].worst;
        if (is_listed[i])
            continue;
        hosts.count = 0;
        add_hosts(&hosts, &worst_first->at[i]);
        for (size_t k = i + 1; !is_apart[i] && k < worst_first->count; k++) {
            const bws_judged_host *other = worst_first->at[k].worst;
            if (!is_apart[k] && other->verdict == host->verdict &&
                (!by_cause || !strcmp(other->findings.at->cause, host->findings.at->cause))) {
                is_listed[k] = true;
                add_hosts(&hosts, &worst_first->at[k]);
            }
        }
        add_entry(&entries, &worst_first->at[i], &hosts);
    }
    free(hosts.at);
    free(is_apart);
    return entries;
}

static int lines_of_all(const bws_strings *entries)
{
    int lines = 0;
    BWS_EACH (entry, *entries)
        lines += bws_print_folded(NULL, INDENT, "%s", *entry);
    return lines;
}

static bws_strings entries_within(const item_list *worst_first, int lines)
{
    for (size_t quota = BWS_MIN(worst_first->count, (size_t)BWS_MAX(lines, 0));; quota--) {
        bws_strings entries = make_entries(worst_first, quota, true);
        if (lines_of_all(&entries) <= lines)
            return entries;
        bws_strings_free(&entries);
        if (!quota)
            return make_entries(worst_first, 0, false);
    }
}

/* One for each model, since its probes mostly split the same way. */
static void add_splits(bws_strings *entries, const bws_judgement *judgement)
{
    const char *last_model = NULL;
    size_t splits = 0;
    BWS_EACH (each, judgement->cohorts) {
        const bws_cohort *cohort = *each;
        size_t groups = 0, listed = 0;
        BWS_EACH (mode, cohort->modes)
            groups += bws_is_population(cohort, mode);
        if (!cohort->decides || !bws_is_figure(cohort->key.quantity) || groups < 2 ||
            cohort->key.like.model == last_model || splits++ >= MAX_SPLITS)
            continue;
        last_model = cohort->key.like.model;
        bws_buffer entry = {0};
        bws_buffer_printf(&entry, "%-*s%s%s%s falls into %s groups", INDENT, "split",
                          bws_access_noun(cohort->key.access), *last_model ? " on " : "",
                          last_model, groups == 2 ? "two" : "several");
        BWS_EACH (mode, cohort->modes)
            if (bws_is_population(cohort, mode))
                bws_buffer_printf(
                    &entry, "%s %s at %s", listed++ ? ";" : ":", mode->host_list,
                    bws_rate_text(mode->median, bws_is_network_access(cohort->key.access)).text);
        BWS_PUSH(*entries, bws_buffer_take(&entry));
    }
}

static void add_unmeasured(bws_strings *entries, const host_list *sound)
{
    host_list noted = {0};
    bws_sentence first = {""};
    bool all_alike = true;
    BWS_EACH (host, *sound) {
        bws_sentence note = bws_unmeasured_note(*host);
        if (!*note.text)
            continue;
        first = noted.count ? first : note;
        all_alike &= strcmp(note.text, first.text) == 0;
        BWS_PUSH(noted, *host);
    }
    if (!noted.count)
        return;
    bws_buffer entry = {0};
    bws_buffer_printf(&entry, "%-*s%s", INDENT, "note", brief_list(noted).text);
    if (!all_alike)
        bws_buffer_printf(&entry, ", such as %s", bws_printable(noted.at[0]->row->name).text);
    bws_buffer_printf(&entry, ": %s", first.text);
    BWS_PUSH(*entries, bws_buffer_take(&entry));
    free(noted.at);
}

/* `loss` holds for the noisiest device. Where a slow host lost less, the text is a range that
 * begins at the threshold which that host was held to. */
static bws_phrase what_would_be_seen(const bws_judgement *judgement, double loss)
{
    double least = loss;
    BWS_EACH (host, judgement->hosts)
        BWS_EACH (finding, host->findings)
            if (finding->verdict == BWS_VERDICT_SLOW && finding->loss < loss)
                least = fmin(least, bws_compare(finding->observation).max_loss);
    bws_phrase text;
    if (least < loss - 0.001)
        BWS_FORMAT(text.text, "%.1f%% to %.1f%% would have been seen, depending on the device",
                   100 * least, 100 * loss);
    else
        BWS_FORMAT(text.text, "%.1f%% would have been seen", 100 * loss);
    return text;
}

static void add_sound_hosts(bws_strings *entries, const bws_judgement *judgement)
{
    host_list sound = {0}, transient = {0};
    double loss = 0;
    BWS_EACH (host, judgement->hosts) {
        if (host->verdict != BWS_VERDICT_OK)
            continue;
        BWS_PUSH(sound, host);
        loss = fmax(loss, host->detectable_loss);
        if (host->transient)
            BWS_PUSH(transient, host);
    }
    if (sound.count)
        bws_strings_printf(entries, "%-*s%s: a loss of over %s", INDENT, "ok",
                           brief_list(sound).text, what_would_be_seen(judgement, loss).text);
    add_unmeasured(entries, &sound);
    if (transient.count)
        bws_strings_printf(entries, "%-*s%s: a dip did not repeat", INDENT, "transient",
                           brief_list(transient).text);
    free(sound.at);
    free(transient.at);
}

bool bws_only_lacks_peers(const bws_judgement *judgement)
{
    BWS_EACH (host, judgement->hosts)
        BWS_EACH (finding, host->findings)
            if (strcmp(finding->cause, "small_cohort") != 0)
                return false;
    return !judgement->counts[BWS_VERDICT_OK] && !judgement->past;
}

static void print_counts(FILE *out, const bws_judgement *judgement)
{
    fprintf(out, "Verdict on %zu host%s", judgement->hosts.count,
            bws_plural(judgement->hosts.count));
    const char *separator = ":";
    for (bws_verdict_kind verdict = 0; verdict <= BWS_VERDICT_OK; verdict++)
        if (judgement->counts[verdict]) {
            fprintf(out, "%s %zu %s", separator, judgement->counts[verdict],
                    bws_verdict_names[verdict]);
            separator = ",";
        }
    fputc('\n', out);
}

int bws_print_remarks(FILE *out, const bws_remarks *remarks)
{
    int lines = 0;
    for (size_t i = 0; i < BWS_MIN(remarks->count, MAX_REMARKS); i++) {
        const bws_remark *remark = &remarks->at[i];
        lines += bws_print_folded(
            out, INDENT, "%-*s%s: %s", INDENT, "remark",
            bws_hostlist_brief(remark->hosts.at, remark->hosts.count, LIST_CHARACTERS / 2).text,
            remark->detail.text);
    }
    if (remarks->count > MAX_REMARKS)
        lines += bws_print_folded(
            out, 0, "... and more remarks, which 'bwsurvey check --format json' lists");
    return lines;
}

void bws_print_judgement(FILE *out, const bws_judgement *judgement, int max_lines)
{
    bws_incidents incidents = bws_find_incidents(judgement);
    item_list worst_first = {0};
    BWS_EACH (incident, incidents)
        BWS_PUSH(worst_first, (item){incident->worst, incident});
    BWS_EACH (host, judgement->hosts)
        if (host->verdict == BWS_VERDICT_UNJUDGED && !bws_is_in_incident(host))
            BWS_PUSH(worst_first, (item){host});
    if (worst_first.count > incidents.count)
        bws_sort(worst_first.at + incidents.count, worst_first.count - incidents.count,
                 sizeof(item), compare_items);
    bws_strings closing = {0};
    add_splits(&closing, judgement);
    add_sound_hosts(&closing, judgement);
    if (bws_only_lacks_peers(judgement))
        bws_strings_add(&closing, BWS_HOW_TO_GET_A_VERDICT);

    print_counts(out, judgement);
    bws_remarks remarks = bws_find_remarks(judgement);
    int left = max_lines - 1 - bws_print_remarks(NULL, &remarks);
    bws_strings entries = entries_within(&worst_first, left - lines_of_all(&closing));
    BWS_EACH (entry, closing)
        bws_strings_add(&entries, *entry);
    bool is_cut = lines_of_all(&entries) > left;
    BWS_EACH (entry, entries) {
        if (is_cut && entry != entries.at && bws_print_folded(NULL, INDENT, "%s", *entry) >= left) {
            fputs("... and more, which 'bwsurvey check --format json' lists\n", out);
            break;
        }
        left -= bws_print_folded(out, INDENT, "%s", *entry);
    }
    bws_print_remarks(out, &remarks);
    bws_remarks_free(&remarks);
    bws_strings_free(&entries);
    bws_strings_free(&closing);
    free(worst_first.at);
    bws_incidents_free(&incidents);
}
