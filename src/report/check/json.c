#include "judge/explain/incidents.h"
#include "judge/explain/remarks.h"
#include "model/fabric.h"
#include "report/check/formats.h"

static void put_finding(bws_json *json, const bws_finding *finding)
{
    bws_json_open(json, NULL, '{');
    bws_json_text(json, "verdict", bws_verdict_names[finding->verdict]);
    bws_json_text(json, "device", finding->device);
    bws_json_text(json, "access", finding->access);
    bws_json_count(json, "working_set_bytes", finding->working_set_bytes);
    bws_json_real(json, "bandwidth_bytes_per_s", finding->bandwidth_bytes_per_s);
    bws_json_real(json, "expected_bytes_per_s", finding->expected_bytes_per_s);
    bws_json_text(json, "cause", finding->cause);
    bws_json_text(json, "detail", bws_finding_detail(finding).text);
    bws_json_text(json, "quantity", finding->quantity);
    bws_json_text(json, "unit", finding->unit);
    bws_json_real(json, "value", finding->value);
    bws_json_real(json, "expected", finding->expected);
    bws_json_close(json, '}');
}

void bws_json_verdict(bws_json *json, const bws_judged_host *host)
{
    bws_json_text(json, "host", host->row->name);
    bws_json_text(json, "verdict", bws_verdict_names[host->verdict]);
    bws_json_real(json, "detectable_loss", host->detectable_loss);
    bws_json_text(json, "note", bws_host_note(host).text);
    bws_json_open(json, "findings", '[');
    BWS_EACH (finding, host->findings)
        put_finding(json, finding);
    bws_json_close(json, ']');
}

static void put_mode(bws_json *json, const bws_cohort *cohort, const bws_mode *mode)
{
    bws_json_open(json, NULL, '{');
    bws_json_real(json, "median_bytes_per_s", mode->median);
    bws_json_count(json, "devices", (int64_t)mode->devices);
    bws_json_open(json, "hosts", '[');
    const bws_judged_host *last = NULL;
    BWS_EACH (peer, cohort->peers)
        if (bws_mode_at(cohort, peer->score) == mode && peer->host != last) {
            last = peer->host;
            bws_json_text(json, NULL, last->row->name);
        }
    bws_json_close(json, ']');
    bws_json_close(json, '}');
}

static void put_cohort(bws_json *json, const bws_cohort *cohort)
{
    const bws_peer_key *key = &cohort->key;
    bws_json_open(json, NULL, '{');
    bws_json_text(json, "model", key->like.model);
    bws_json_text(json, "access", key->access);
    bws_json_text(json, "size_class", bws_cohort_size(key).text);
    bws_json_count(json, "hosts", (int64_t)cohort->all.hosts);
    bws_json_count(json, "devices", (int64_t)cohort->all.devices);
    bws_json_real(json, "median_bytes_per_s", cohort->all.median);
    bws_json_real(json, "noise", cohort->noise);
    bws_json_real(json, "detectable_loss", cohort->detectable_loss);
    bws_json_bool(json, "decides", cohort->decides);
    bws_json_text(json, "memory_kind", key->like.memory_kind);
    bws_json_count(json, "domains_per_package", key->like.domains_per_package);
    bws_json_count(json, "threads", key->threads);
    bws_json_text(json, "device", key->device);
    bws_json_text(json, "kernel_id", key->kernel_id);
    bws_json_text(json, "group", key->group);
    bws_json_count(json, "host_memory_bytes", key->host_memory_bytes ? key->host_memory_bytes : -1);
    bws_json_open(json, "groups", '[');
    for (size_t i = 0; cohort->modes.count > 1 && i < cohort->modes.count; i++)
        put_mode(json, cohort, &cohort->modes.at[i]);
    bws_json_close(json, ']');
    bws_json_close(json, '}');
}

static void put_incidents(bws_json *json, const bws_judgement *judgement)
{
    bws_incidents incidents = bws_find_incidents(judgement);
    bws_json_open(json, "incidents", '[');
    BWS_EACH (incident, incidents) {
        bws_json_open(json, NULL, '{');
        bws_json_open(json, "hosts", '[');
        BWS_EACH (host, incident->hosts)
            bws_json_text(json, NULL, (*host)->row->name);
        bws_json_close(json, ']');
        bws_json_text(json, "verdict", bws_verdict_names[incident->verdict]);
        bws_json_text(json, "cause", incident->cause);
        bws_json_text(json, "detail", incident->detail);
        bws_json_close(json, '}');
    }
    bws_json_close(json, ']');
    bws_incidents_free(&incidents);
}

static void put_remarks(bws_json *json, const bws_judgement *judgement)
{
    bws_remarks remarks = bws_find_remarks(judgement);
    bws_json_open(json, "remarks", '[');
    BWS_EACH (remark, remarks) {
        bws_json_open(json, NULL, '{');
        bws_json_open(json, "hosts", '[');
        BWS_EACH (host, remark->hosts)
            bws_json_text(json, NULL, *host);
        bws_json_close(json, ']');
        bws_json_text(json, "cause", remark->cause);
        bws_json_text(json, "detail", remark->detail.text);
        bws_json_close(json, '}');
    }
    bws_json_close(json, ']');
    bws_remarks_free(&remarks);
}

void bws_json_judgement(bws_json *json, const bws_judgement *judgement)
{
    put_incidents(json, judgement);
    put_remarks(json, judgement);
    bws_json_real(json, "bisection_bytes_per_s",
                  bws_bisection(judgement->survey, bws_network_run(judgement->survey)));
    bws_json_open(json, "hosts", '[');
    BWS_EACH (host, judgement->hosts) {
        bws_json_open(json, NULL, '{');
        bws_json_verdict(json, host);
        bws_json_close(json, '}');
    }
    bws_json_close(json, ']');
    bws_json_open(json, "cohorts", '[');
    BWS_EACH (cohort, judgement->cohorts)
        if (bws_is_figure((*cohort)->key.quantity))
            put_cohort(json, *cohort);
    bws_json_close(json, ']');
}
