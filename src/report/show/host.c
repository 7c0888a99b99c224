#include <math.h>
#include <string.h>

#include "model/probe_words.h"
#include "report/grid.h"
#include "report/show/host_evidence.h"
#include "report/show/profile.h"
#include "report/show/views.h"
#include "util/units.h"

static const char *or_dash(const char *text)
{
    return *text ? text : "-";
}

static bws_phrase size_text(int64_t bytes)
{
    return bytes < 0 ? (bws_phrase){"-"} : bws_bytes_text(bytes);
}

static void print_verdict(FILE *out, const bws_judged_host *host)
{
    fprintf(out, "Host %s: %s", bws_printable(host->row->name).text,
            bws_verdict_names[host->verdict]);
    if (host->verdict == BWS_VERDICT_OK && !isnan(host->detectable_loss))
        fprintf(out, "; a loss of %.1f%% would have been seen", 100 * host->detectable_loss);
    fputc('\n', out);
    BWS_EACH (finding, host->findings)
        bws_print_folded(out, 4, "  %s [%s]", bws_finding_detail(finding).text, finding->cause);
    bws_sentence note = bws_host_note(host);
    if (*note.text)
        bws_print_folded(out, 4, "  %s", note.text);
}

static void print_runs(FILE *out, const bws_survey *survey, const bws_judged_host *host)
{
    fputc('\n', out);
    BWS_EACH (run, survey->runs) {
        const bws_host *then = bws_survey_find_host(survey, host->row->name, run->run);
        if (!then)
            continue;
        bws_print_folded(out, 4, "Run %d%s%s%s%s, bwsurvey %s: %s", run->run,
                         *run->start_time ? ", " : "", run->start_time,
                         *run->job_id ? ", job " : "", run->job_id, run->tool_version,
                         run->command_line);
        if (then->status != BWS_HOST_OK)
            bws_print_folded(out, 4, "  the host was %s: %s", bws_host_status_names[then->status],
                             then->reason);
        BWS_EACH (label, survey->labels)
            if (label->run == run->run)
                bws_print_folded(out, 4, "  %s=%s", label->key, label->value);
    }
}

static void add_fact(bws_grid *grid, const char *name, const char *value)
{
    bws_grid_text(grid, name);
    bws_grid_text(grid, or_dash(value));
}

static void print_inventory(FILE *out, const bws_host *host)
{
    bws_grid grid = bws_grid_with("Inventory|('-' is unknown)");
    add_fact(&grid, "chassis serial", host->chassis_serial);
    add_fact(&grid, "CPU", host->cpu_model);
    add_fact(&grid, "packages", bws_count_text(host->packages).text);
    add_fact(&grid, "cores", bws_count_text(host->cores_total).text);
    add_fact(&grid, "memory", size_text(host->memory_bytes).text);
    add_fact(&grid, "NUMA domains", bws_count_text(host->numa_domains).text);
    add_fact(&grid, "GPUs", bws_count_text(host->gpus).text);
    add_fact(&grid, "BIOS", host->bios_version);
    add_fact(&grid, "kernel", host->os_kernel);
    add_fact(&grid, "governor", host->governor);
    add_fact(&grid, "huge pages", host->huge_pages);
    fputc('\n', out);
    bws_grid_print(out, &grid);
}

static void add_device(bws_grid *grid, const bws_device *device)
{
    bws_grid_text(grid, device->name);
    bws_grid_text(grid, or_dash(device->memory_kind));
    bws_grid_text(grid, size_text(device->memory_bytes).text);
    bws_grid_text(grid, bws_gbps_text(device->peak_bytes_per_s).text);
    if (device->kind == BWS_KIND_GPU) {
        bws_grid_text(grid, or_dash(device->pci_address));
        bws_grid_text(grid, or_dash(device->uuid));
        bws_grid_text(grid, or_dash(device->model));
    } else {
        bws_grid_text(grid, bws_count_text(device->cores_total).text);
        bws_grid_text(grid, bws_count_text(device->cores_owned).text);
        bws_grid_text(grid, or_dash(device->cpus));
    }
}

static void print_ports(FILE *out, const bws_judged_host *host)
{
    bws_grid grid = bws_grid_with("port|kernel's name|PCI address|>rate Gb/s|status");
    BWS_EACH (device, host->devices)
        if (*device->port) {
            bws_grid_text(&grid, device->name);
            bws_grid_text(&grid, device->port);
            bws_grid_text(&grid, or_dash(device->pci_address));
            bws_grid_text(&grid, bws_gigabits_text(device->peak_bytes_per_s).text);
            bws_grid_text(&grid, bws_device_status_names[device->status]);
        }
    bws_grid_print_if_filled(out, &grid, NULL);
}

static void print_devices(FILE *out, const bws_judged_host *host, bws_device_kind kind)
{
    bws_grid grid = bws_grid_with(kind == BWS_KIND_GPU
                                      ? "GPU|kind|>memory|>peak GB/s|PCI address|UUID|model"
                                      : "domain|kind|>memory|>peak GB/s|>cores|>owned|CPUs used");
    BWS_EACH (device, host->devices)
        if (device->kind == kind)
            add_device(&grid, device);
    bws_grid_print_if_filled(out, &grid, NULL);
    BWS_EACH (device, host->devices)
        if (device->kind == kind && device->status != BWS_DEVICE_OK)
            bws_print_folded(out, 4, "  %s: %s: %s", device->name,
                             bws_device_status_names[device->status], device->reason);
}

static void add_probe(bws_grid *grid, const bws_measurement *row)
{
    bws_grid_text(grid, row->device);
    bws_grid_text(grid, bws_access_verb(row->access));
    bws_grid_text(grid, size_text(row->working_set_bytes).text);
}

static void add_rate(bws_grid *grid, const bws_measurement *row, double bytes_per_s)
{
    bws_grid_text(grid, bws_bare_rate_text(bytes_per_s, bws_is_network_access(row->access)).text);
}

/* What a vendor reads first. */
static void print_low_figures(FILE *out, const bws_judged_host *host)
{
    bws_grid grid = bws_grid_with("device|access|>size|>this host|>limit|>expected");
    BWS_EACH (figure, host->figures) {
        if (!figure->decides)
            continue;
        bws_comparison with = bws_compare(figure);
        if (!bws_is_low(figure, &with))
            continue;
        add_probe(&grid, figure->row);
        add_rate(&grid, figure->row, figure->value);
        add_rate(&grid, figure->row, with.threshold);
        add_rate(&grid, figure->row, with.expected);
    }
    bws_grid_print_if_filled(out, &grid, "Below the limit, in GB/s:");
}

static void print_comparison(FILE *out, const bws_judged_host *host)
{
    bws_grid grid =
        bws_grid_with("device|access|>size|>this host|>expected|>difference|>noise|cohort");
    BWS_EACH (figure, host->figures) {
        if (!figure->decides)
            continue;
        const bws_cohort *cohort = figure->cohort;
        double expected = bws_expected(figure);
        add_probe(&grid, figure->row);
        add_rate(&grid, figure->row, figure->value);
        bws_grid_text(&grid, bws_gbps_text(expected).text);
        bws_grid_add(&grid, isnan(expected) ? "-" : "%+.1f%%",
                     100 * (figure->value / expected - 1));
        bws_grid_add(&grid, isnan(cohort->noise) ? "-" : "%.1f%%", 100 * cohort->noise);
        bws_grid_add(&grid, "%zu device%s on %zu host%s%s", cohort->all.devices,
                     bws_plural(cohort->all.devices), cohort->all.hosts,
                     bws_plural(cohort->all.hosts),
                     figure->is_busy           ? "; this one was busy"
                     : figure->is_partly_owned ? "; this one was partly owned"
                     : cohort->modes.count > 1 ? ", in groups"
                                               : "");
    }
    bws_grid_print_if_filled(out, &grid,
                             "The median attempt of each deciding probe, against the median "
                             "of like devices or the baseline, in GB/s:");
}

/* The exact ones are among the evidence. */
static void print_other_measures(FILE *out, const bws_judged_host *host)
{
    bws_grid grid = bws_grid_with("device|quantity|>this host|>expected|>threshold");
    BWS_EACH (fact, host->facts) {
        const bws_quantity *quantity = bws_quantity_of(fact);
        if (!fact->decides || quantity->scale != BWS_NOISY)
            continue;
        bws_comparison with = bws_compare(fact);
        bws_grid_text(&grid, *fact->part || !fact->device ? fact->part : fact->device->name);
        bool has_access = fact->row && !bws_is_network_access(fact->row->access);
        bws_grid_add(&grid, "%s%s%s", quantity->name, has_access ? " " : "",
                     has_access ? fact->row->access : "");
        bws_grid_text(&grid, bws_value_text(fact).text);
        bws_grid_text(&grid, bws_amount_text(quantity->unit, with.expected).text);
        bws_grid_text(&grid, bws_amount_text(quantity->unit, with.threshold).text);
    }
    bws_grid_print_if_filled(out, &grid, "What else was measured and judged:");
}

/* What was seen while it ran that a vendor will ask about. The caller frees. */
static char *evidence_text(const bws_measurement *row)
{
    const bws_evidence *seen = &row->evidence;
    bws_buffer text = {0};
    if (*row->reason)
        bws_buffer_printf(&text, "; %s", row->reason);
    if (!isnan(row->latency_ns) && bws_is_network_access(row->access))
        bws_buffer_printf(&text, "; %s", bws_amount_text(BWS_IN_NS, row->latency_ns).text);
    else if (!isnan(row->latency_ns))
        bws_buffer_printf(&text, "; %s ns", bws_number_text(row->latency_ns).text);
    if (row->level == BWS_LEVEL_LINK && seen->pcie_width > 0 && seen->pcie_generation > 0)
        bws_buffer_printf(&text, "; PCIe gen %d of %s, x%d of %s", seen->pcie_generation,
                          bws_count_text(seen->pcie_max_generation).text, seen->pcie_width,
                          bws_count_text(seen->pcie_max_width).text);
    if (seen->throttle_reasons > 0)
        bws_buffer_printf(&text, "; clock reasons 0x%x", (unsigned)seen->throttle_reasons);
    if (seen->ecc_corrected > 0 || seen->ecc_uncorrected > 0)
        bws_buffer_printf(&text, "; ECC errors %s corrected, %s not",
                          bws_count_text(seen->ecc_corrected).text,
                          bws_count_text(seen->ecc_uncorrected).text);
    if (seen->slowest_thread_percent >= 0)
        bws_buffer_printf(&text, "; slowest core at %d%%", seen->slowest_thread_percent);
    if (seen->gpu_processes > 0)
        bws_buffer_printf(&text, "; other GPU processes: %d", seen->gpu_processes);
    if (seen->other_load_cores >= 0.1)
        bws_buffer_printf(&text, "; other work on %.1f cores", seen->other_load_cores);
    return bws_buffer_take(&text);
}

static void print_attempts(FILE *out, const bws_survey *survey, const bws_judged_host *host)
{
    bws_grid grid = bws_grid_with(">run|device|access|>size|>attempt|>median|>worst|>best|");
    BWS_EACH (row, survey->measurements) {
        if (row->host != host->row->name)
            continue;
        char *evidence = evidence_text(row);
        bws_grid_add(&grid, "%d", row->run);
        add_probe(&grid, row);
        bws_grid_add(&grid, "%d", row->attempt);
        if (row->status == BWS_OK)
            add_rate(&grid, row, row->bandwidth_bytes_per_s);
        else
            bws_grid_text(&grid, bws_status_names[row->status]);
        bws_grid_text(&grid, bws_gbps_text(row->worst_bytes_per_s).text);
        bws_grid_text(&grid, bws_gbps_text(row->best_bytes_per_s).text);
        bws_grid_text(&grid, *evidence ? evidence + strlen("; ") : "");
        free(evidence);
    }
    bws_grid_print_if_filled(out, &grid,
                             "Every attempt's samples, in GB/s (10^9 bytes). Copy counts "
                             "both bytes read and written; a link, each once:");
}

void bws_print_host_page(FILE *out, const bws_judgement *judgement, const bws_judged_host *host)
{
    print_verdict(out, host);
    if (host->verdict == BWS_VERDICT_SLOW)
        print_low_figures(out, host);
    print_runs(out, judgement->survey, host);
    print_inventory(out, host->row);
    print_devices(out, host, BWS_KIND_NUMA);
    print_devices(out, host, BWS_KIND_GPU);
    print_ports(out, host);
    print_comparison(out, host);
    print_other_measures(out, host);
    bws_print_host_evidence(out, judgement, host);
    print_attempts(out, judgement->survey, host);
    bws_print_pairs_of(out, judgement->survey, host->row);
    bws_print_profile(out, judgement->survey, host->row->name);
}
