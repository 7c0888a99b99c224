#include "judge/act/coverage.h"

#include <ctype.h>
#include <string.h>

#include "judge/observe/soak.h"

#define USUAL_SOAK_S 300

typedef BWS_LIST(const bws_judged_host *) host_list;

/* A key may stand in a reason and in a shell's words, whatever an imported device is called. */
static const char *key_named(const bws_judgement *judgement, const char *device, const char *what)
{
    bws_phrase key = {""};
    const char *pieces[] = {device, *device && *what ? "/" : "", what};
    for (size_t i = 0; i < BWS_COUNT(pieces); i++)
        strncat(key.text, pieces[i], sizeof key.text - 1 - strlen(key.text));
    /* A GPU's link is judged either with or without +alone, and both show its faults. */
    char *alone = strstr(key.text, "+alone");
    if (alone)
        *alone = '\0';
    for (char *letter = key.text; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("/+=.-", *letter))
            *letter = '_';
    return bws_intern(judgement->words, *key.text ? key.text : "host");
}

static const char *key_of_probe(const bws_judgement *judgement, const char *device,
                                const char *access)
{
    return key_named(judgement, device, strcmp(access, BWS_SOAK_ACCESS) ? access : "soak");
}

static bool is_of_soak(const bws_observation *each)
{
    return bws_starts_with(bws_quantity_of(each)->name, "soak_");
}

static bool is_of_cores(const bws_observation *each)
{
    return each->quantity == BWS_Q_CORE_SPEED || each->quantity == BWS_Q_CORE_TIME;
}

/* An adapter's name is left out, since a new card may have another. */
static const char *key_of(const bws_judgement *judgement, const bws_observation *each)
{
    const char *device = each->device ? each->device->name : "";
    return bws_is_figure(each->quantity)
               ? key_of_probe(judgement, device, each->row->access)
               : key_named(judgement, device,
                           is_of_soak(each)    ? "soak"
                           : is_of_cores(each) ? "cores"
                                               : bws_quantity_of(each)->name);
}

/* A survey runs its probes on all like devices, so one tag for each device and each probe will do.
 */
static bool is_implied(const bws_judged_host *host, const bws_finding *finding)
{
    const bws_observation *own = finding->observation;
    if (!own || !bws_is_figure(own->quantity) || own->is_link)
        return false;
    bool has_device = false, has_access = false;
    for (const bws_finding *each = host->findings.at; each < finding; each++)
        if (each->observation && each->observation->quantity == own->quantity &&
            !each->observation->is_link && each->observation->device->kind == own->device->kind &&
            !strcmp(each->cause, finding->cause)) {
            has_device |= each->observation->device == own->device;
            has_access |= each->access == finding->access;
        }
    return has_device && has_access;
}

static bool is_of_adapter_errors(const bws_finding *finding)
{
    const bws_observation *own = finding->observation;
    return own &&
           (own->quantity == BWS_Q_PORT_ERROR_GROWTH || own->quantity == BWS_Q_PCIE_ERROR_GROWTH);
}

void bws_add_tags_of(const bws_judged_host *host, const bws_finding *finding, bws_tags *tags)
{
    const bws_judgement *judgement = host->judgement;
    if (is_implied(host, finding))
        return;
    const char *cause = bws_intern(judgement->words, finding->cause);
    bws_add_tag(tags,
                (bws_tag){cause, !strcmp(cause, "slow_core")
                                     ? key_named(judgement, finding->device, "cores")
                                 : finding->observation
                                     ? key_of(judgement, finding->observation)
                                     : key_of_probe(judgement, finding->device, finding->access)});
    /* Nothing says for sure which load it died under, and an idle adapter counts no errors. */
    bool has_died = host->row->status == BWS_HOST_MISSING;
    const bws_run *asked = !strcmp(cause, "not_measured") || !strcmp(cause, "cut_off")
                               ? bws_survey_find_run(judgement->survey, host->row->run)
                               : NULL;
    if ((has_died && judgement->survey->soak.count) || (asked && asked->soak_ns > 0))
        bws_add_tag(tags, (bws_tag){cause, key_named(judgement, "", "soak")});
    if (((has_died || is_of_adapter_errors(finding)) && judgement->survey->pairs.count) ||
        (asked && asked->network > 0))
        bws_add_tag(tags, (bws_tag){cause, key_named(judgement, "", "network")});
}

static bool has_key(const bws_keys *keys, const char *key)
{
    BWS_EACH (each, *keys)
        if (*each == key)
            return true;
    return false;
}

static void add_key(bws_keys *keys, const char *key)
{
    if (!has_key(keys, key))
        BWS_PUSH(*keys, key);
}

static double soak_seconds(const bws_judgement *like)
{
    if (like->survey->soak.count)
        BWS_EACH (host, like->hosts)
            BWS_EACH (soak, host->soaks)
                if (soak->figure)
                    return fmax(soak->span_ns / 1e9, 1);
    return USUAL_SOAK_S;
}

/* Of the host's run and its earlier ones in a merged survey, or 0. The host may be NULL. */
static double longest_soak_seconds(const bws_judged_host *host)
{
    if (!host)
        return 0;
    const bws_survey *survey = host->judgement->survey;
    double longest_ns = 0;
    for (ptrdiff_t at = host->row - survey->hosts.at;
         at >= 0 && survey->hosts.at[at].name == host->row->name; at--)
        longest_ns = fmax(longest_ns, bws_longest_soak_ns(survey, &survey->hosts.at[at]));
    return longest_ns / 1e9;
}

/* A fault that came late in an earlier soak would not show in a shorter one. */
static bool is_long_enough(const bws_observation *fact)
{
    const bws_judgement *past = fact->host->judgement->past;
    double seconds = fmax(longest_soak_seconds(fact->host),
                          past && past->survey->soak.count ? soak_seconds(past) : 0);
    BWS_EACH (soak, fact->host->soaks)
        if (soak->probe->device == fact->device)
            return soak->span_ns / 1e9 >= BWS_SAME_SOAK_SPAN * seconds;
    return true;
}

static bool is_judged(const bws_observation *each)
{
    const bws_quantity *quantity = bws_quantity_of(each);
    /* A low value that was not retested accuses nobody, but is no proof of a repair. */
    if (each->loss == BWS_LONE_LOSS || each->loss == BWS_DOUBTFUL_LOSS)
        return false;
    /* Such a probe can only have failed. Without a modifier, it is one in the caches. */
    if (bws_is_figure(each->quantity) && !each->decides && !each->is_link)
        return strchr(each->row->access, '+') != NULL;
    if (is_of_cores(each) || quantity->role == BWS_NOTED)
        return false;
    /* A cause reads such a fact, as a count of errors, with no need of peers. */
    if (quantity->role == BWS_EXPLAINS && !is_of_soak(each))
        return !isnan(each->value);
    return (!is_of_soak(each) || (each->quantity == BWS_Q_SOAK_KEPT && is_long_enough(each))) &&
           !isnan(bws_compare(each).expected);
}

static bool times_cores(const bws_observation *each)
{
    return bws_is_figure(each->quantity) && each->row->evidence.slowest_thread_percent >= 0;
}

/* Adds what was measured on the host, or with `only_judged` what was also judged. */
static void add_measured(const bws_judgement *judgement, const bws_judged_host *host,
                         bool only_judged, bws_keys *keys)
{
    add_key(keys, key_named(judgement, "", ""));
    BWS_EACH_OBSERVATION (each, host) {
        if (times_cores(each))
            add_key(keys, key_named(judgement, each->device->name, "cores"));
        /* A soak's row says that it ran, and only its series says how it went. */
        bool is_row_of_soak =
            bws_is_figure(each->quantity) && !strcmp(each->row->access, BWS_SOAK_ACCESS);
        if (is_row_of_soak || (only_judged && !is_judged(each)))
            continue;
        add_key(keys, key_of(judgement, each));
        if (is_of_soak(each))
            add_key(keys, key_named(judgement, "", "soak"));
        if (each->quantity == BWS_Q_NETWORK_BANDWIDTH)
            add_key(keys, key_named(judgement, "", "network"));
        if (each->decides && bws_is_figure(each->quantity))
            add_key(keys, key_named(judgement, each->device->name, ""));
    }
}

static const bws_judged_host *own_in(const bws_judgement *like, const bws_judged_host *host)
{
    return like && host ? bws_judged_host_named(like, host->row->name) : NULL;
}

/* The hosts of `like` that show what it measured on such a host: itself, and a peer for each
 * device. The host may be new, or may have died before that survey ended. */
static host_list models_in(const bws_judgement *like, const bws_judged_host *host)
{
    host_list models = {0};
    const bws_device *done = NULL;
    if (own_in(like, host))
        BWS_PUSH(models, own_in(like, host));
    for (size_t i = 0; host && i < host->figures.count; i++) {
        const bws_observation *figure = &host->figures.at[i];
        const bws_cohort *cohort = like == host->judgement ? figure->cohort : figure->cohort->past;
        if (figure->device == done || !figure->decides || !cohort || !cohort->all.typical)
            continue;
        BWS_PUSH(models, cohort->all.typical->host);
        done = figure->device;
    }
    for (size_t i = 0; !(host && host->figures.count) && i < like->cohorts.count; i++)
        if (like->cohorts.at[i]->decides && like->cohorts.at[i]->all.typical) {
            BWS_PUSH(models, like->cohorts.at[i]->all.typical->host);
            break;
        }
    return models;
}

static bool has_device(const bws_judged_host *host, const char *name)
{
    BWS_EACH (device, host->devices)
        if (!strcmp(device->name, name))
            return true;
    return false;
}

/* The probes that `like` ran, on the devices that the host has too. */
static void require_all(const bws_judgement *judgement, const bws_judgement *like,
                        const bws_judged_host *host, bws_keys *keys)
{
    host_list models = models_in(like, host);
    BWS_EACH (model, models)
        BWS_EACH_OBSERVATION (each, *model) {
            if (!each->device ||
                (host && host->devices.count && each->device->kind != BWS_KIND_NET &&
                 !has_device(host, each->device->name)))
                continue;
            if (times_cores(each))
                add_key(keys, key_named(judgement, each->device->name, "cores"));
            if ((each->decides && bws_is_figure(each->quantity)) || is_of_soak(each))
                add_key(keys, key_of(judgement, each));
        }
    free(models.at);
}

/* The baseline has no findings, but it has the low values that they would be made of. */
static void require_what_was_low(const bws_judged_host *host, bws_keys *keys)
{
    const bws_judgement *judgement = host->judgement;
    const bws_judged_host *then = own_in(judgement->past, host);
    if (!then)
        return;
    if (then->row->status == BWS_HOST_MISSING && !bws_is_absent(then))
        require_all(judgement, judgement->past, host, keys);
    BWS_EACH_OBSERVATION (each, then)
        if (each->loss == BWS_PROVEN_LOSS && (each->device || bws_quantity_of(each)->low.cause))
            add_key(keys, key_of(judgement, each));
}

/* `like` says what "all" stands for, and may be NULL. */
static bws_keys required_keys(const bws_judgement *judgement, const bws_judgement *like,
                              const bws_judged_host *host, const bws_tags *tags)
{
    bws_keys keys = {0};
    BWS_EACH (tag, *tags)
        if (strcmp(tag->key, BWS_KEY_ALL) != 0)
            add_key(&keys, tag->key);
        else if (like)
            require_all(judgement, like, host, &keys);
    if (host)
        require_what_was_low(host, &keys);
    return keys;
}

static const char *first_lacking(const bws_keys *covered, const bws_judged_host *host,
                                 const bws_tags *tags)
{
    bws_keys required = required_keys(host->judgement, host->judgement->past, host, tags);
    const char *gap = NULL;
    BWS_EACH (key, required)
        if (!gap && !has_key(covered, *key))
            gap = *key;
    free(required.at);
    return gap;
}

bws_keys bws_covered_keys(const bws_judged_host *host)
{
    bws_keys keys = {0};
    add_measured(host->judgement, host, true, &keys);
    bws_tag all = {.key = key_named(host->judgement, "", BWS_KEY_ALL)};
    if (!first_lacking(&keys, host, &(bws_tags){&all, 1}))
        add_key(&keys, all.key);
    return keys;
}

const char *bws_first_gap(const bws_judged_host *host, const bws_tags *tags)
{
    bws_keys covered = {0};
    add_measured(host->judgement, host, true, &covered);
    const char *gap = first_lacking(&covered, host, tags);
    free(covered.at);
    return gap;
}

/* Only like measurements are compared, so a retest repeats the options that shaped them. */
static void add_options_of(const bws_run *run, bws_buffer *options)
{
    static const char *const repeated[] = {"--access", "--size",    "--threads",
                                           "--kernel", "--devices", "--cpus"};
    bws_strings words = {0};
    bws_split(run->command_line, ' ', &words);
    for (size_t i = 0; i < words.count; i++) {
        char *name = words.at[i], *equals = strchr(name, '=');
        const char *value = equals ? equals + 1 : i + 1 < words.count ? words.at[i + 1] : "";
        if (equals)
            *equals = '\0';
        if (!strcmp(name, "--smt"))
            bws_buffer_printf(options, " %s", name);
        else if (bws_find_name(name, repeated, BWS_COUNT(repeated)) >= 0)
            bws_buffer_printf(options, " %s %s", name, value);
    }
    bws_strings_free(&words);
}

/* Whether a lone host cannot be judged in it, since it is never held to a baseline. */
static bool needs_peers(const char *what)
{
    for (const bws_quantity *each = bws_quantities; each < bws_quantities + BWS_QUANTITY_COUNT;
         each++)
        if (!strcmp(each->name, what))
            return each->role == BWS_DECIDES && !each->past && !each->needs_no_peers;
    return false;
}

bws_phrase bws_retest_options(const bws_judgement *judgement, const bws_judged_host *host,
                              const bws_tags *tags)
{
    const bws_judgement *like = judgement->past ? judgement->past : judgement;
    bws_keys required = required_keys(judgement, like, host, tags), measured = {0};
    host_list models = models_in(like, host);
    const bws_run *run =
        models.count ? bws_survey_find_run(like->survey, models.at[0]->row->run) : NULL;
    /* That run is the one to repeat. In a merged survey, the peers may have had another profile. */
    BWS_EACH (model, models)
        if (bws_survey_find_run(like->survey, (*model)->row->run)->profile == run->profile)
            add_measured(judgement, *model, false, &measured);

    /* --network also brings peers, which stand in where `like` has nothing to compare with. */
    bool has_probes = true, needs_network = false, needs_soak = false;
    BWS_EACH (key, required) {
        const char *slash = strchr(*key, '/'), *what = slash ? slash + 1 : *key;
        bool is_soak = !strcmp(what, "soak"),
             is_network =
                 !strcmp(*key, "network") ||
                 bws_kind_of_device(bws_phrase_of("%.*s", (int)strcspn(*key, "/"), *key).text) ==
                     BWS_KIND_NET;
        needs_soak |= is_soak;
        needs_network |= is_network || needs_peers(what) || !has_key(&measured, *key);
        has_probes &= is_soak || is_network || has_key(&measured, *key);
    }

    bool repeats = run && *run->profile && (has_probes || !strcmp(run->profile, "full"));
    bws_buffer options = {0};
    bws_buffer_printf(&options, "--profile %s", repeats ? run->profile : "standard");
    if (repeats && has_probes)
        add_options_of(run, &options);
    if (needs_network)
        bws_buffer_printf(&options, " --network");
    if (needs_soak)
        bws_buffer_printf(&options, " --soak %.0fs",
                          fmax(soak_seconds(like), longest_soak_seconds(host)));
    bws_phrase text = bws_phrase_of("%s", options.at);
    free(options.at);
    free(models.at);
    free(measured.at);
    free(required.at);
    return text;
}
