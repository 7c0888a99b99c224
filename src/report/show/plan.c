#include <string.h>

#include "report/grid.h"
#include "report/show/views.h"
#include "util/json.h"
#include "util/units.h"

static void json_probes(bws_json *json, const bws_planned_device *device, const char *key,
                        bool skipped)
{
    bws_json_open(json, key, '[');
    BWS_EACH (task, device->tasks) {
        if (skipped != (*task->skip_reason != '\0'))
            continue;
        char label[BWS_ACCESS_LABEL_SIZE];
        bws_json_open(json, NULL, '{');
        bws_json_text(json, "access", bws_access_label(&task->access, label));
        bws_json_count(json, "working_set_bytes", task->working_set_bytes);
        bws_json_text(json, "size_class", bws_size_class_name(&task->size).text);
        bws_json_text(json, "level", bws_level_names[task->level]);
        bws_json_count(json, "threads", task->threads);
        bws_json_count(json, "turn", task->slot & INT32_MAX);
        if (skipped)
            bws_json_text(json, "reason", task->skip_reason);
        bws_json_close(json, '}');
    }
    bws_json_close(json, ']');
}

static void json_device(bws_json *json, const bws_planned_device *device)
{
    bws_json_open(json, NULL, '{');
    bws_json_text(json, "name", device->name);
    bws_json_text(json, "kind", bws_device_kinds[device->kind].name);
    bws_json_count(json, "rank", device->rank);
    bws_json_count(json, "wave", device->wave);
    bws_json_open(json, "cpus", '[');
    BWS_EACH_CPU (cpu, &device->cpu_set)
        bws_json_count(json, NULL, cpu);
    bws_json_close(json, ']');
    json_probes(json, device, "probes", false);
    json_probes(json, device, "skipped_probes", true);
    bws_json_close(json, '}');
}

void bws_print_plan_json(FILE *out, const bws_plan *plan)
{
    bws_json json = {.out = out};
    bws_json_open(&json, NULL, '{');
    bws_json_open(&json, "devices", '[');
    BWS_EACH (device, plan->devices)
        if (device->status == BWS_DEVICE_OK)
            json_device(&json, device);
    bws_json_close(&json, ']');
    bws_json_open(&json, "skipped", '[');
    BWS_EACH (device, plan->devices)
        if (device->status != BWS_DEVICE_OK) {
            bws_json_open(&json, NULL, '{');
            bws_json_text(&json, "name", device->name);
            bws_json_text(&json, "reason", device->reason);
            bws_json_close(&json, '}');
        }
    bws_json_close(&json, ']');
    bws_json_close(&json, '}');
}

static char *probes_text(const bws_planned_device *device)
{
    bws_buffer text = {0};
    BWS_EACH (task, device->tasks) {
        char label[BWS_ACCESS_LABEL_SIZE];
        bws_buffer_printf(&text, "  %-24s %10s  %s%s\n", bws_access_label(&task->access, label),
                          bws_bytes_text(task->working_set_bytes).text,
                          *task->skip_reason ? "skipped: " : bws_level_names[task->level],
                          task->skip_reason);
    }
    return bws_buffer_take(&text);
}

/* Devices with the same probes are listed together. */
static void print_probes(FILE *out, const bws_plan *plan)
{
    bws_strings texts = {0};
    BWS_EACH (device, plan->devices)
        BWS_PUSH(texts, probes_text(device));
    for (size_t i = 0; i < texts.count; i++) {
        if (!*texts.at[i])
            continue;
        fprintf(out, "\nProbes on %s", plan->devices.at[i].name);
        for (size_t other = i + 1; other < texts.count; other++)
            if (strcmp(texts.at[i], texts.at[other]) == 0) {
                fprintf(out, ", %s", plan->devices.at[other].name);
                *texts.at[other] = '\0';
            }
        fprintf(out, ":\n%s", texts.at[i]);
    }
    bws_strings_free(&texts);
}

void bws_print_plan(FILE *out, const bws_plan *plan)
{
    bws_grid grid = bws_grid_with("device|memory|>rank|>wave|>threads|cpus");
    BWS_EACH (device, plan->devices) {
        if (device->status != BWS_DEVICE_OK)
            continue;
        char *cpus = bws_cpu_set_text(&device->cpu_set);
        bws_grid_text(&grid, device->name);
        bws_grid_text(&grid, device->gpu ? device->gpu->memory_kind : device->domain->memory_kind);
        bws_grid_add(&grid, "%d", device->rank);
        bws_grid_add(&grid, "%d", device->wave);
        bws_grid_add(&grid, "%zu", device->cpus.count);
        bws_grid_text(&grid, cpus);
        free(cpus);
    }
    bws_grid_print(out, &grid);
    BWS_EACH (device, plan->devices)
        if (device->status != BWS_DEVICE_OK)
            bws_print_folded(out, 2, "%s is skipped: %s", device->name, device->reason);
    print_probes(out, plan);
}
