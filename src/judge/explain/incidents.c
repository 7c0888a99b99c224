#include "judge/explain/incidents.h"

#include <math.h>
#include <string.h>

#include "judge/compare/compare.h"
#include "judge/explain/sentences.h"
#include "util/hostlist.h"

#define MIN_HOSTS 3 /* two alike can be chance */
/* Losses are the same while each is within the gap of the next, and all are within the span. */
#define MAX_LOSS_GAP 0.025
#define MAX_LOSS_SPAN 0.15
/* A rack does not heat evenly, so some of its hosts may stay within the tolerance. */
#define MAX_HOSTS_BETWEEN_FADES 3

typedef struct {
    const bws_judged_host *host;
    double even_loss; /* the mean loss, where every device of the kind has it; else NaN */
    bws_device_kind kind;
    size_t devices;
    const char *key; /* pooled text that the hosts of an incident must share in the present pass */
    size_t hosts_with_key; /* in the whole survey, where the key is a setting; else 0 */
} affected;

typedef struct {
    const bws_judgement *judgement;
    BWS_LIST(affected) left;
    bws_incidents found;
} incident_builder;

static double worst_loss(const bws_judged_host *host)
{
    return fmax(host->findings.at->loss, -INFINITY);
}

int bws_compare_badness(const bws_judged_host *x, const bws_judged_host *y)
{
    int order = BWS_COMPARE(x->verdict, y->verdict);
    order = order ? order : BWS_COMPARE(worst_loss(y), worst_loss(x));
    return order ? order : BWS_COMPARE(x, y);
}

/* The mean loss of a device's deciding figures that are of the same sort as `like`. */
static double loss_of_device(const bws_observation *like, const bws_device *device)
{
    double sum = 0, count = 0;
    BWS_EACH (figure, like->host->figures)
        if (figure->device == device && figure->decides && figure->is_link == like->is_link) {
            sum += 1 - figure->value / bws_compare(figure).expected;
            count++;
        }
    return count ? sum / count : NAN;
}

static affected describe(const bws_judged_host *host)
{
    affected each = {host, NAN};
    const bws_observation *worst = host->findings.at->observation;
    if (host->verdict != BWS_VERDICT_SLOW || !worst || !bws_is_figure(worst->quantity))
        return each;
    each.kind = worst->device->kind;
    double sum = 0, least = INFINITY, greatest = 0;
    BWS_EACH (device, host->devices) {
        double loss = device->kind == each.kind ? loss_of_device(worst, device) : NAN;
        if (isnan(loss))
            continue;
        each.devices++;
        sum += loss;
        least = fmin(least, loss);
        greatest = fmax(greatest, loss);
    }
    if (greatest > 0 && least >= greatest / 2)
        each.even_loss = sum / (double)each.devices;
    return each;
}

static bool has_faded(const bws_judged_host *host)
{
    const bws_observation *worst = host->findings.at->observation;
    return worst && worst->quantity == BWS_Q_SOAK_END;
}

/* Whether they follow each other among the hosts, with names that differ only in their digits. */
static bool are_neighbours(const bws_judged_host *x, const bws_judged_host *y)
{
    size_t stem = strcspn(x->row->name, "0123456789");
    return y > x && y - x <= 1 + (has_faded(x) && has_faded(y) ? MAX_HOSTS_BETWEEN_FADES : 0) &&
           x->row->name[stem] && !strncmp(x->row->name, y->row->name, stem) &&
           stem == strcspn(y->row->name, "0123456789");
}

static void add_even_loss(bws_buffer *detail, const affected *first, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += first[i].kind == first->kind ? first[i].even_loss : NAN;
    if (isnan(sum) || (count == 1 && first->devices == 1))
        return;
    bool is_link = first->kind != BWS_KIND_NET && first->host->findings.at->observation->is_link;
    bws_buffer_printf(detail, "%s %s is about %.0f%% slow; ", is_link ? "a link of every" : "every",
                      bws_device_kinds[first->kind].noun, 100 * sum / (double)count);
}

/* `shared` says what the hosts have in common, or is NULL. A setting's value follows it. */
static void add_incident(incident_builder *builder, const affected *first, size_t count,
                         const char *shared)
{
    bws_incident incident = {.verdict = first->host->verdict, .worst = first->host};
    for (size_t i = 0; i < count; i++) {
        BWS_PUSH(incident.hosts, first[i].host);
        if (bws_compare_badness(first[i].host, incident.worst) < 0)
            incident.worst = first[i].host;
    }
    bws_sort(incident.hosts.at, count, sizeof *incident.hosts.at, bws_compare_pointers);
    bool is_range = count > 1;
    for (size_t i = 1; i < count; i++)
        is_range &= are_neighbours(incident.hosts.at[i - 1], incident.hosts.at[i]);

    bws_buffer detail = {0};
    if (first->hosts_with_key)
        bws_buffer_printf(&detail, "%s %.80s; ", shared, first->key);
    else if (shared || is_range)
        bws_buffer_printf(&detail, "%s; ", shared ? shared : "they are neighbours");
    add_even_loss(&detail, first, count);
    if (count > 1)
        bws_buffer_printf(&detail, "such as %s: ", incident.worst->row->name);
    bws_buffer_printf(&detail, "%s", bws_finding_detail(incident.worst->findings.at).text);
    incident.cause = incident.worst->findings.at->cause;
    incident.detail = bws_buffer_take(&detail);
    BWS_PUSH(builder->found, incident);
}

static bool are_enough(const affected *first, size_t count, size_t min_hosts)
{
    /* Two that fade side by side may share a power supply or a fan. */
    bool is_faded_pair = count == 2 && first[1].host == first->host + 1 && has_faded(first->host) &&
                         has_faded(first[1].host);
    return (count >= min_hosts || is_faded_pair) && 2 * count > first->hosts_with_key;
}

/* Sorts the hosts that are left, and cuts them into stretches in which `joins` holds. A stretch
 * with enough hosts becomes an incident, and the others are left for the next pass. */
static void take_stretches(incident_builder *builder, int (*compare)(const void *, const void *),
                           bool (*joins)(const affected *first, const affected *next),
                           size_t min_hosts, const char *shared)
{
    affected *left = builder->left.at;
    size_t count = builder->left.count;
    bws_sort(left, count, sizeof *left, compare);
    builder->left.count = 0;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && joins(&left[first], &left[end]);)
            end++;
        if (are_enough(&left[first], end - first, min_hosts))
            add_incident(builder, &left[first], end - first, shared);
        else
            for (size_t i = first; i < end; i++)
                left[builder->left.count++] = left[i];
    }
}

static int compare_causes(const affected *x, const affected *y)
{
    int order = BWS_COMPARE(x->host->verdict, y->host->verdict);
    order = order ? order : strcmp(x->host->findings.at->cause, y->host->findings.at->cause);
    return order ? order : BWS_COMPARE(bws_name_id(x->key), bws_name_id(y->key));
}

static int by_cause_and_key(const void *a, const void *b)
{
    int order = compare_causes(a, b);
    return order ? order : BWS_COMPARE(((const affected *)a)->host, ((const affected *)b)->host);
}

static bool has_same_cause_and_key(const affected *first, const affected *next)
{
    return compare_causes(first, next) == 0;
}

static const char *setting_of(const bws_judged_host *host, size_t offset)
{
    return *(const char *const *)((const char *)host->row + offset);
}

/* A shared setting points to a cause only if most hosts with it are affected, and a sound host has
 * another. `offset` is that of its text in a bws_host. */
static void take_by_setting(incident_builder *builder, size_t offset, const char *words)
{
    const bws_judgement *judgement = builder->judgement;
    struct {
        size_t all, sound;
    } *hosts_with = bws_alloc(bws_names_count(judgement->survey->names), sizeof *hosts_with);
    BWS_EACH (host, judgement->hosts) {
        uint32_t id = bws_name_id(setting_of(host, offset));
        hosts_with[id].all++;
        hosts_with[id].sound += host->verdict == BWS_VERDICT_OK;
    }
    BWS_EACH (each, builder->left) {
        each->key = setting_of(each->host, offset);
        uint32_t id = bws_name_id(each->key);
        bool is_telling = *each->key && hosts_with[id].sound < judgement->counts[BWS_VERDICT_OK];
        each->hosts_with_key = is_telling ? hosts_with[id].all : SIZE_MAX;
    }
    take_stretches(builder, by_cause_and_key, has_same_cause_and_key, 2, words);
    free(hosts_with);
}

static int by_even_loss(const void *a, const void *b)
{
    const affected *x = a, *y = b;
    int order = BWS_COMPARE(isnan(x->even_loss), isnan(y->even_loss));
    order = order ? order : BWS_COMPARE(x->kind, y->kind);
    order = order ? order : BWS_COMPARE(x->even_loss, y->even_loss);
    return order ? order : BWS_COMPARE(x->host, y->host);
}

static bool has_same_loss(const affected *first, const affected *next)
{
    return next->kind == first->kind && next->even_loss - next[-1].even_loss <= MAX_LOSS_GAP &&
           next->even_loss - first->even_loss <= MAX_LOSS_SPAN;
}

static bool is_next_in_range(const affected *first, const affected *next)
{
    return has_same_cause_and_key(first, next) && are_neighbours(next[-1].host, next->host);
}

/* Nothing is known of hosts that never answered, so they make one incident. */
static bool is_absent_too(const affected *first, const affected *next)
{
    return bws_is_absent(first->host) && bws_is_absent(next->host);
}

bool bws_is_in_incident(const bws_judged_host *host)
{
    return host->verdict < BWS_VERDICT_UNJUDGED ||
           (host->slow_switch && host->findings.at->why == host->slow_switch);
}

/* Wrong data spoils results. Any other fault costs the use of the hosts that have it. */
static int by_harm(const void *a, const void *b)
{
    const bws_incident *x = a, *y = b;
    int order = BWS_COMPARE(x->verdict != BWS_VERDICT_CORRUPT, y->verdict != BWS_VERDICT_CORRUPT);
    order = order ? order : BWS_COMPARE(y->hosts.count, x->hosts.count);
    return order ? order : bws_compare_badness(x->worst, y->worst);
}

bws_incidents bws_find_incidents(const bws_judgement *judgement)
{
    incident_builder builder = {judgement};
    BWS_EACH (host, judgement->hosts)
        if (host->verdict == BWS_VERDICT_UNJUDGED && bws_is_in_incident(host))
            BWS_PUSH(builder.left, (affected){host, NAN, .key = host->slow_switch});
    take_stretches(&builder, by_cause_and_key, has_same_cause_and_key, 1,
                   "their own links show no fault");
    BWS_EACH (host, judgement->hosts)
        if (host->verdict < BWS_VERDICT_UNJUDGED)
            BWS_PUSH(builder.left, describe(host));
    take_by_setting(&builder, offsetof(bws_host, bios_version), "they have the BIOS");
    take_by_setting(&builder, offsetof(bws_host, microcode), "they have the microcode");
    take_by_setting(&builder, offsetof(bws_host, leaf_switch), "they are on the switch");
    BWS_EACH (each, builder.left) {
        each->key = judgement->survey->no_text;
        each->hosts_with_key = 0;
    }
    take_stretches(&builder, by_even_loss, has_same_loss, MIN_HOSTS, NULL);
    take_stretches(&builder, by_cause_and_key, is_absent_too, MIN_HOSTS, NULL);
    take_stretches(&builder, by_cause_and_key, is_next_in_range, MIN_HOSTS, NULL);
    take_stretches(&builder, by_cause_and_key, is_absent_too, 1, NULL);
    free(builder.left.at);
    bws_sort(builder.found.at, builder.found.count, sizeof(bws_incident), by_harm);
    return builder.found;
}

void bws_incidents_free(bws_incidents *incidents)
{
    BWS_EACH (incident, *incidents) {
        free(incident->detail);
        free(incident->hosts.at);
    }
    free(incidents->at);
}

char *bws_incident_hostlist(const bws_incident *incident)
{
    const char **names = bws_alloc(incident->hosts.count, sizeof *names);
    for (size_t i = 0; i < incident->hosts.count; i++)
        names[i] = incident->hosts.at[i]->row->name;
    char *list = bws_hostlist_fold(names, incident->hosts.count);
    free(names);
    return list;
}
